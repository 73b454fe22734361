"""Files tickets as a ticket system would: one at a time on each target, sent again until it gets a 202."""

import itertools
import json
import threading
import time
from datetime import UTC, datetime
from uuid import uuid4

import httpx
from pika.exceptions import AMQPError
from redis import RedisError
from standardwebhooks import Webhook
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from interlock_contracts import topology
from interlock_sandbox.kube import Refused
from tests.chaos.tally import Filed
from tests.support.broker import connected

PATIENCE = 600  # seconds, after which a ticket that is still working counts as lost
REPEAT_EVERY = 5  # tickets

through_outages = retry(
    retry=retry_if_exception_type((httpx.HTTPError, RedisError, Refused, AMQPError, OSError)),
    wait=wait_fixed(0.5),
    stop=stop_after_delay(PATIENCE),
    reraise=True,
)


class Traffic:
    def __init__(self, state, urls):
        self.filed = []
        self._state = state
        self._urls = itertools.cycle(urls)
        self._signer = Webhook(state.webhook_secrets["generic"])
        self.http = httpx.Client(
            headers={"Authorization": f"Bearer {state.tokens['approver']}"}, timeout=60, trust_env=False
        )
        self._allowance = threading.Semaphore(0)
        self._over = False

    def allow(self, tickets):
        self._allowance.release(tickets)

    def stop(self, lanes):
        self._over = True
        self.allow(lanes)

    def lane(self, target):
        """One target's tickets, until `stop`. Returns the last, whose `after` is still to be read."""
        last = None
        while self._allowance.acquire() and not self._over:
            reading = through_outages(target.reading)()
            if last:
                last.after = reading
            text, step = target.request(reading)
            last = Filed(self._file(text, str(uuid4())), step, reading)
            self.filed.append(last)
            repeat = len(self.filed) % REPEAT_EVERY == 0
            for action in self._await_end(last):
                if action["status"] == "in_doubt":
                    last.in_doubt = True
                    self._resolve(action, applied=through_outages(target.reading)() != reading)
                elif repeat:
                    self._deliver_again(action)
        return last

    @through_outages
    def call(self, method, path, **more):
        response = self.http.request(method, f"{next(self._urls)}/api/v1{path}", **more)
        if response.status_code == 503:
            response.raise_for_status()
        assert response.status_code in (200, 404, 409), response.text
        return response.json() if response.is_success else None

    @through_outages
    def _file(self, text, delivery):
        body, now = json.dumps({"body": text}), datetime.now(UTC)
        headers = {
            "webhook-id": delivery,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(delivery, now, body),
            "content-type": "application/json",
        }
        response = self.http.post(f"{next(self._urls)}/webhook/generic", content=body, headers=headers)
        assert response.status_code in (202, 503), response.text
        return response.raise_for_status().json()["ticket_id"]

    def _await_end(self, filed):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and (ticket := self.call("GET", f"/tickets/{filed.id}?wait=10")):
            if ticket["waits_for"] == "requester":  # as when the brain could not see the key
                filed.confirmed = True
                requester = {"Authorization": f"Bearer {self._state.tokens['requester']}"}
                self.call("POST", f"/actions/{ticket['actions'][-1]['id']}/confirm", headers=requester)
            elif ticket["status"] != "working":
                return ticket["actions"]
        return []

    def _resolve(self, action, *, applied):
        self.call("POST", f"/actions/{action['id']}/resolve", json={"applied": applied})

    @through_outages
    def _deliver_again(self, action):
        """Kills cause few redeliveries at the worst moment, so there are some on purpose."""
        with connected(self._state.amqp_url) as connection:
            message = json.dumps({"id": action["id"], "attempt": 1})
            connection.channel().basic_publish("", topology.ACTIONS, message)
