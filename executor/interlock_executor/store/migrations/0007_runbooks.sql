-- An action may be a step of a runbook, and a task leaves the end of its log.

ALTER TABLE actions
    ADD runbook text,
    ADD log text;
