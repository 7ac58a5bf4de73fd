"""A run's notes and warnings say what caused them and what they are about."""

from mirrorpoll.study.simulating import read_run
from tests.simulation.scripted import Scripted, hashed, people, simulate, survey, topic


def test_each_has_a_code_and_its_subjects(tmp_path):
    questionnaire = survey(q2={"text": "q2"})

    def answer(request):
        if "Topic" not in request.messages[-1].content:
            return "As an AI, I have no opinions."
        return hashed(request) if topic(request) else "Too much"

    backend = Scripted(answer, notes=("It is only a script.",))
    keys = {"humans": people(questionnaire), "personas": "sample", "respondents": 12}
    model = simulate(questionnaire, backend, out=tmp_path, **keys)
    assert {(d.level, d.code): d.questions for d in model.diagnostics} == {
        ("note", "default-traits"): (),
        ("note", "stored"): (),
        ("warning", "needs-wording"): ("q2",),
        ("warning", "many-lost-replies"): (),
        ("warning", "collapsed-answers"): ("q0",),
    }
    stored = read_run(tmp_path)["scripted"]
    assert (stored.notes, stored.warnings) == (model.notes, model.warnings)
    assert {d.simulators for d in (*model.diagnostics, *stored.diagnostics)} == {("scripted",)}
