-- A write may wait for its moment, and may be taken back at another.

ALTER TABLE actions
    ADD run_at timestamptz,
    ADD revert_at timestamptz,
    ADD timezone text NOT NULL DEFAULT 'UTC';

CREATE INDEX reverts_by_target ON actions (target_id) WHERE status = 'scheduled' AND undoes IS NOT NULL;
