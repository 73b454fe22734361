-- Ends what is open and restores the settings. Tickets and the audit log stay.
UPDATE controls SET mode = DEFAULT, settings = DEFAULT;
LOCK TABLE tickets IN EXCLUSIVE MODE; -- first, as an executor's save does, or the two could deadlock

WITH ended_actions AS (
    UPDATE actions SET status = 'skipped', reason = 'The sandbox was reset.', due_at = NULL, confirmable = false
    WHERE status IN ('awaiting_approval', 'scheduled', 'queued', 'running', 'in_doubt') RETURNING ticket_id
), ended_turns AS (
    UPDATE turns SET status = 'cancelled', reply = 'The sandbox was reset.', due_at = NULL
    WHERE status = 'open' RETURNING ticket_id
), ended_checks AS (
    UPDATE actions SET due_at = NULL WHERE status = 'succeeded' AND due_at IS NOT NULL RETURNING ticket_id
), ended AS (
    SELECT ticket_id FROM ended_actions UNION SELECT ticket_id FROM ended_turns
)
-- The new version makes an executor that is in the middle of a change look again.
UPDATE tickets SET version = version + 1, waits_for = NULL,
    status = CASE WHEN id IN (TABLE ended) THEN 'resolved' ELSE status END
WHERE id IN (TABLE ended UNION TABLE ended_checks);

UPDATE notes SET status = 'dropped', reason = 'The sandbox was reset.', due_at = NULL
WHERE status IN ('held', 'queued', 'sending');

-- Cooldowns and budgets count the last day's writes, and `tickets.recent` the last week's.
UPDATE actions SET started_at = started_at - interval '8 days' WHERE started_at > now() - interval '8 days';
UPDATE turns SET subjects = '{}' WHERE subjects <> '{}';

INSERT INTO audit (kind, actor, data) VALUES ('sandbox.reset', 'sandbox', '{}');
