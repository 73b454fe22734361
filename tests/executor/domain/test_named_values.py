"""Promise 9: which variables, keys and flags may be shown and set."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock_executor.domain.redaction import redact_json, why_hidden

PLAIN = {
    "DB_POOL": "20",
    "LOG_LEVEL": "debug",
    "EMPTY": "",
    "JAVA_OPTS": "-Xmx512m -XX:+UseG1GC -XX:MaxRAMPercentage=75.0 -Duser.timezone=UTC",
    "DATABASE_URL": "postgres://db.shop.svc:5432/orders?sslmode=require",
    "AUTH_SERVICE_URL": "http://auth:8080",
    "TOKEN_TTL": "3600",
    "MAX_TOKENS": "4096",
    "PASSWORD_MIN_LENGTH": "12",
    "SESSION_STORE": "redis",
    "SOCIAL_LOGIN": "true",
    "RATE_LIMIT_PER_USER": "5000",
    "USER_AGENT": "shop/1.2",
    "SUPPORT_EMAIL": "help@example.com",
    "HANDLER": "com.example.orders.RetryingOrderHandler",
    "app.yaml": "pool: 20\nlog:\n  level: info\n",
    "feature:new_login": "on",
    "ratelimit:user:4217": "1500",
    "banner": "Back at 10:00, sorry!",
}
HIDDEN = {
    "DB_PASSWORD": "1",
    "db.password.readonly": "swordfish",
    "DB_PASS_RO": "swordfish",
    "stripeApiKey": "abc",
    "COOKIE_SALT": "pepper",
    "API_TOKENS": "one,two",
    "tls.key": "abc",
    "DB_USER": "orders",
    "PGUSER": "orders",
    "spring.datasource.username": "orders",
    "AWS_ACCESS_KEY_ID": "minio",
    "SENTRY_DSN": "https://sentry.example.com/1",
    "SLACK_WEBHOOK_URL": "https://chat.example.com/in/abc",
    "DATABASE_URL": "postgres://orders:swordfish@db/orders",
    "BROKER": "amqp://orders@mq",
    "STORE": "Server=db;User Id=sa",
    "JAVA_OPTS": "-Xmx1g -Ddb.password=swordfish",
    "UPSTREAM": "https://example.com/in/9f8a7b6c5d4e3f2a1b0c9d8e",
    "BLOB": "q7Zx2LmP9vRt4KwB",
    "app.yaml": "db:\n  username: orders\n",
    "GREETING": "hello $(DB_PASSWORD)",
    "PREFIX": "${DB_PASSWORD}",
    "PASTED": "[redacted]",
    "token:4217": "abc",
}


@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_setting_may_be_shown_and_set(name):
    assert why_hidden(name, PLAIN[name]) is None


@pytest.mark.parametrize("name", HIDDEN)
def test_a_credential_a_login_or_a_reference_is_hidden(name):
    assert why_hidden(name, HIDDEN[name])


def test_a_credential_is_not_removed_either():
    assert why_hidden("DB_PASSWORD", None)
    assert why_hidden("DB_POOL", None) is None


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    name=st.sampled_from([*PLAIN, *HIDDEN]),
    parts=st.lists(st.sampled_from([*PLAIN.values(), *HIDDEN.values(), " ", "=", "\n"]), max_size=3),
)
def test_redaction_leaves_whole_what_the_filter_lets_through(name, parts):
    value = "".join(parts)
    assert why_hidden(name, value) or redact_json({name: value}) == {name: value}
