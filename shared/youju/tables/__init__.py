"""The tables in a source's stored text, typed so that SQL can count and add them up. docs/tables.md has the rules."""
