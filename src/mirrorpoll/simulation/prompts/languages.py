"""Matching language tags such as `en` and `en-US`."""

from collections.abc import Mapping

from mirrorpoll.survey import InputError, Questionnaire, listing


def in_own_language(language: str, questionnaire: Questionnaire) -> bool:
    """Whether to use the questionnaire's own wording, and not one of its translations."""
    if language == questionnaire.language:
        return True
    translated = any(language in question.translations for question in questionnaire)
    return not translated and same_language(language, questionnaire.language)


def same_language(one: str, other: str) -> bool:
    """`en`, `EN` and `en-US` are one language, while `pt-BR` and `pt-PT` are two."""
    shorter, longer = sorted((tag.replace("_", "-").lower() for tag in (one, other)), key=len)
    return shorter in (longer, longer.partition("-")[0])


def for_language(by_tag: Mapping[str, Mapping[str, str]], language: str) -> dict[str, str]:
    """What is given under this tag or, failing that, under the only other tag for the language."""
    if language in by_tag:
        return dict(by_tag[language])
    tags = [tag for tag in by_tag if same_language(tag, language)]
    if len(tags) > 1:
        raise InputError(
            f"The language {language!r} could mean {listing(tags)}. Set `language` to one of them."
        )
    return dict(by_tag[tags[0]]) if tags else {}
