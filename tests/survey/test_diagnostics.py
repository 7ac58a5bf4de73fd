from mirrorpoll.survey import Group, Questionnaire, note, warning
from mirrorpoll.survey.diagnostics import merged

SMALL = warning("small", "The sample is small.")


def test_notes_and_warnings_are_the_texts_of_each_level_in_order():
    survey = Questionnaire((), diagnostics=(note("b", "Second?"), SMALL, note("a", "First?")))
    assert (survey.notes, survey.warnings) == (("Second?", "First?"), ("The sample is small.",))


def test_a_sentence_said_twice_is_kept_once_and_is_about_both_subjects():
    women, other = Group("sex", "F"), note("small", "The sample is small.")
    one = SMALL.about(simulators=["a"], groups=[women], questions=["q1"])
    two = SMALL.about(simulators=["b"], groups=[women])
    # The second copy is about every question, so the merged one is too.
    assert merged([one, other, two]) == (SMALL.about(simulators=["a", "b"], groups=[women]), other)
