"""Alembic's entry point. `farm.history.migrate` runs it inside a transaction that it has begun."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
