"""A questionnaire for tables that come without one."""
