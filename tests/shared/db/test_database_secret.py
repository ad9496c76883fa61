"""Database credentials from Secrets Manager."""

import json
import uuid

import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from youju.db.connection import Database
from youju.errors import DatabaseUnavailableError
from youju.settings import Settings


def login(user):
    return json.dumps({"username": user, "password": "p@ss 'word/#?"})


def current_user(database):
    with database.connection() as connection:
        [(user,)] = connection.execute("SELECT current_user")
    database.release()
    return user


def test_a_rotated_secret_is_read_again(aws, database, database_url):
    """The test server checks no passwords, so the rotation changes the user's name."""
    first, second = (f"user_{uuid.uuid4().hex}" for _ in range(2))
    secrets = aws.client("secretsmanager")
    arn = secrets.create_secret(Name=first, SecretString=login(first))["ARN"]
    url = make_conninfo(**{**conninfo_to_dict(database_url), "user": None})
    deployed = Database.from_settings(Settings(database_url=url, database_secret_arn=arn))
    with database.connection() as owner:
        owner.execute(f"CREATE ROLE {first} LOGIN")
        assert current_user(deployed) == first
        owner.execute(f"ALTER ROLE {first} RENAME TO {second}")
        secrets.put_secret_value(SecretId=arn, SecretString=login(second))
        assert current_user(deployed) == second
        owner.execute(f"DROP ROLE {second}")


def test_a_missing_secret_is_named_as_the_cause(aws, database_url):
    deployed = Database.from_settings(Settings(database_url=database_url, database_secret_arn="no-such-secret"))
    with pytest.raises(DatabaseUnavailableError, match="YOUJU_DATABASE_SECRET_ARN"):
        current_user(deployed)
