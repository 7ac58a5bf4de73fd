"""Rendering a condition's templates, the user's own or the built-in ones, in a sandbox."""

from functools import lru_cache

from jinja2 import StrictUndefined, Template, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from mirrorpoll.simulation.conditions import Condition, same_language
from mirrorpoll.simulation.prompts.built_in import BUILT_IN
from mirrorpoll.survey import InputError, listing

_SANDBOX = ImmutableSandboxedEnvironment(undefined=StrictUndefined)


def template_source(condition: Condition, name: str) -> str | None:
    """The template in the condition's language. `de-AT` uses the built-in `de`."""
    spoken = (own for tag, own in BUILT_IN.items() if same_language(tag, condition.language))
    built_in = next(spoken, {})
    return condition.templates.get(name, built_in.get(name))


def render(condition: Condition, name: str, **variables: object) -> str:
    """Fill a template. Values are inserted as text and are never rendered themselves."""
    source = template_source(condition, name)
    if source is None:
        raise InputError(
            f"There is no `{name}` template in the language {condition.language!r}; the built-in "
            f"ones are in {listing(BUILT_IN)}. Write it in the study, under "
            f"`templates: {{{condition.language}: {{{name}: ...}}}}`."
        )
    variables |= {"language": condition.language, "prompt": condition.prompt}
    try:
        text = _compiled(source).render(variables)
    except TemplateSyntaxError as error:
        raise InputError(
            f"The `{name}` template, line {error.lineno}: {error.message} Correct the template."
        ) from error
    except Exception as error:  # a template can raise whatever Python can
        raise InputError(
            f"The `{name}` template failed: {error}. It can use {listing(variables)}. "
            "Guard what may be missing with `is defined`."
        ) from error
    return text if name == "cue" else text.strip()


@lru_cache(maxsize=256)
def _compiled(source: str) -> Template:
    return _SANDBOX.from_string(source)
