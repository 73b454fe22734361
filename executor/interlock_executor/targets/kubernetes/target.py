"""Kubernetes, as the executor registers it."""

from interlock_executor.targets.kubernetes import candidates, configuration, doctor, withholding
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.policy import POLICY
from interlock_executor.targets.kubernetes.questions import reads as questions
from interlock_executor.targets.kubernetes.reads import READERS
from interlock_executor.targets.kubernetes.settings import ClusterSettings
from interlock_executor.targets.kubernetes.writes.argo_rollouts import RestartAnyKind
from interlock_executor.targets.kubernetes.writes.claims import Expand
from interlock_executor.targets.kubernetes.writes.configuration import SetValues, SetVariables
from interlock_executor.targets.kubernetes.writes.containers import Resize, SetTag
from interlock_executor.targets.kubernetes.writes.cronjobs import Resume, Suspend
from interlock_executor.targets.kubernetes.writes.drain import Drain
from interlock_executor.targets.kubernetes.writes.failed_pods import CleanPods
from interlock_executor.targets.kubernetes.writes.job_deletion import DeleteJob
from interlock_executor.targets.kubernetes.writes.jobs import RunJob
from interlock_executor.targets.kubernetes.writes.nodes import Cordon, Uncordon
from interlock_executor.targets.kubernetes.writes.pods import DeletePod
from interlock_executor.targets.kubernetes.writes.probes import AdjustProbe
from interlock_executor.targets.kubernetes.writes.quotas import SetAmounts
from interlock_executor.targets.kubernetes.writes.services import Reselect
from interlock_executor.targets.kubernetes.writes.tasks import StartTask
from interlock_executor.targets.kubernetes.writes.workloads import SetBounds, SetReplicas
from interlock_executor.targets.target import ConfigSection, Target

KUBERNETES = Target[Clusters](
    name="kubernetes",
    config=ConfigSection("clusters", ClusterSettings, "a cluster"),
    connect=lambda settings, context: Clusters(settings, context.environments),
    policy=POLICY,
    readers=[*READERS, *questions.READERS, candidates.READER, configuration.READER],
    handlers=[
        RestartAnyKind,
        SetReplicas,
        SetBounds,
        Resize,
        SetTag,
        SetVariables,
        SetValues,
        DeletePod,
        Cordon,
        Uncordon,
        Drain,
        RunJob,
        StartTask,
        Suspend,
        Resume,
        AdjustProbe,
        Reselect,
        SetAmounts,
        Expand,
        DeleteJob,
        CleanPods,
    ],
    doctor=doctor.examine,
    withhold_names=withholding.inventory,
)
