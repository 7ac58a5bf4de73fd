"""A sample's traits and groups, worded by its own questionnaire."""

from mirrorpoll.survey import traits


def group_labels(responses, attribute):
    return traits.group_labels(responses.respondents, attribute, responses.questionnaire)


def trait_labels(responses, name):
    return traits.trait_labels(responses.respondents, name, responses.questionnaire)
