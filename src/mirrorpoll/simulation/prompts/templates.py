"""Rendering a condition's templates, the user's own or the built-in ones, in a sandbox."""

from functools import lru_cache

from jinja2 import StrictUndefined, Template, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from mirrorpoll.simulation.conditions import Condition
from mirrorpoll.simulation.prompts.built_in import BUILT_IN, Templates
from mirrorpoll.simulation.prompts.languages import same_language
from mirrorpoll.survey import InputError, listing

_SANDBOX = ImmutableSandboxedEnvironment(undefined=StrictUndefined)


def template_source(condition: Condition, name: str, built_in: Templates = BUILT_IN) -> str | None:
    """The template in the condition's language. `de-AT` uses the built-in `de`."""
    tags = [tag for tag in built_in if same_language(tag, condition.settings.language)]
    return condition.templates.get(name, built_in[tags[0]].get(name) if tags else None)


def render(
    condition: Condition, name: str, variables: dict[str, object], built_in: Templates = BUILT_IN
) -> str:
    """Fill a template. Values are inserted as text and are never rendered themselves."""
    source, language = template_source(condition, name, built_in), condition.settings.language
    if source is None:
        raise InputError(
            f"There is no `{name}` template in the language {language!r}; the built-in "
            f"ones are in {listing(built_in)}. Write it in the study, under "
            f"`templates: {{{language}: {{{name}: ...}}}}`."
        )
    variables = variables | {"language": language, "prompt": condition.settings.prompt}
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
