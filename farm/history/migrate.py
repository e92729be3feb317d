"""Bringing a database up to the newest revision, with Alembic."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Engine, create_engine

from farm.history.tables import REVISION, SCHEMA

_PACKAGE = Path(__file__).resolve().parents[1]


def alembic_config() -> Config:
    """Alembic's settings. The revisions are inside the package in a wheel, and beside it in a checkout."""
    packaged = _PACKAGE / "migrations"
    location = packaged if packaged.is_dir() else _PACKAGE.parent / "migrations"
    config = Config()
    config.set_main_option("script_location", str(location).replace("%", "%%"))
    return config


def upgrade(engine: Engine) -> None:
    """Apply every missing revision in one transaction, so that a crash leaves all of them or none."""
    config = alembic_config()
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def schema() -> str:
    """The statements that make what all the revisions together make."""
    upgrade(engine := create_engine("sqlite://"))
    with engine.connect() as connection:
        # Tables come before their indexes, whose order would otherwise differ from run to run.
        made = connection.exec_driver_sql(
            "SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%' ORDER BY type != 'table', name"
        ).all()
    engine.dispose()
    statements = [" ".join(each.sql.split()) for each in made]
    return ";\n".join([*statements, f"INSERT INTO alembic_version VALUES ('{REVISION}')\n"])  # noqa: S608


if __name__ == "__main__":
    SCHEMA.write_text(schema(), encoding="utf-8", newline="\n")
