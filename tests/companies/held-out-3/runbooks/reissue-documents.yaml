name: reissue-documents
summary: Generate a policy's documents again and send them to the policyholder.
examples: ["reissue the documents for P-1000001", "regenerate the policy schedule of P-1000001"]
parameters:
  policy: {pattern: "P-[0-9]{7}", example: P-1000001, description: The policy number}
steps:
  - name: k8s.run_task
    args: {namespace: policy, name: policy-service, container: app, command: [/app/bin/reissue-documents], env: {POLICY_NUMBER: "{policy}"}}
