"""What is compared with the release. Only the public API and the command line may be used here.

Each case writes its outputs to the current folder. It is given the folder of the release's outputs,
which holds the runs that the release stored.
"""

import shutil
from functools import partial

import mirrorpoll as mp
from tests.released import made_up
from tests.released.made_up import Recorder, people
from tests.released.outputs import command, messages_to, write, write_responses, write_result

SAMPLE = {"kind": "sample", "traits": ["sex", "age"]}
HISTORY = {"kind": "history", "file": "purchases.csv", "id": "customer", "max_records": 3}
EXACT = {"exact_probabilities": True, "batch_size": 16}
TEMPLATES = {
    "system": "Be {{ persona }} ({{ language }}, {{ traits.sex }})",
    "direct": "{{ id }}: {{ text }}{% for o in options %}\n{{ o.label }}. {{ o.text }}{% endfor %}",
}

# A study's keys, and under `backend` the recorder's
RUNS = {
    "defaults": {},
    "sample": {"personas": SAMPLE, "by": ["sex"], "seed": 7, "prices": {"input": 1, "output": 2}},
    "steered": {"personas": "groups", "by": ["sex", "age"], "respondents": 6},
    "file": {"personas": {"kind": "file", "file": "personas.csv", "traits": ["sex"]}, "by": "sex"},
    "lines": {"personas": {"kind": "file", "file": "personas.txt"}, "respondents": 4},
    "history": {"personas": HISTORY, "by": ["sex"], "respondents": 4},
    "reasoning": {"prompt": "reasoning", "temperature": 0.7, "top_p": 0.9, "attempts": 2},
    "letters": {"personas": SAMPLE, "labels": "letters", "option_order": "fixed", "max_tokens": 9},
    "templates": {"personas": SAMPLE, "templates": TEMPLATES},
    "german": {"personas": SAMPLE, "language": "de", "prompt": "reasoning"},
    "czech": {"personas": "groups", "language": "cs", "by": ["sex"], "labels": "letters"},
    "stated": {"prompt": "distribution", "personas": "groups", "by": ["sex"], "respondents": 4},
    "stated_german": {"prompt": "distribution", "personas": SAMPLE, "language": "de"},
    "greedy": {"decoding": "greedy", "personas": SAMPLE},
    "exact_greedy": {"decoding": "greedy", "option_order": "fixed", "backend": EXACT},
    "exact": {"decoding": "probabilities", "personas": "groups", "by": ["sex"], "backend": EXACT},
    "probabilities": {"decoding": "probabilities", "personas": SAMPLE, "by": ["sex"]},
    "drawn": {"personas": SAMPLE, "temperature": 0.5, "backend": EXACT},
    "conversation": {"memory": "conversation", "personas": SAMPLE, "by": ["sex"]},
    "conversation_drawn": {"memory": "conversation", "language": "cs", "backend": EXACT},
    "conversation_greedy": {"memory": "conversation", "decoding": "greedy", "personas": HISTORY},
    "conversation_trimmed": {
        "memory": "conversation",
        "prompt": "reasoning",
        "backend": {"longest_conversation": 5},
    },
}


def humans_and_persona_files():
    made_up.write_persona_files()
    return mp.read_responses(people(240, 1), made_up.questionnaire(), weight="wt")


def simulate(name, humans, *, backend=(), **keys):
    """Run one condition in `run/`, and write down its requests, its answers and its messages."""
    recorder = Recorder(**dict(backend))
    responses = None
    with messages_to(f"{name}.txt"):
        keys = {"respondents": 8, "out": "run"} | keys
        responses = mp.simulate(humans.questionnaire, recorder, humans=humans, **keys)
        write_responses(f"{name}.txt", responses)
    # Sorted, because the order of the calls is free to change.
    write(f"{name}.requests.jsonl", "\n".join(sorted(recorder.requests)))
    return responses, recorder.requests


def evaluate(name, humans, simulated, **settings):
    with messages_to(f"{name}.txt"):
        write_result(name, mp.evaluate(humans, simulated, **{"resamples": 199} | settings))


def compare_groups(name, humans, **settings):
    with messages_to(f"{name}.txt"):
        write_result(name, mp.compare_groups(humans, **settings))


def run(name, released):
    humans = humans_and_persona_files()
    responses, requests = simulate("first", humans, **RUNS[name])
    assert requests
    evaluate("result", humans, responses, by=RUNS[name].get("by"))


def resume(name, released):
    """Open the release's run, resume it, and then ask for more respondents."""
    humans = humans_and_persona_files()
    shutil.copytree(released / f"run-{name}" / "run", "run")
    with messages_to("opened.txt"):
        for condition, responses in mp.read_run("run").items():
            write("opened.txt", condition)
            write_responses("opened.txt", responses)
    responses, requests = simulate("resumed", humans, **RUNS[name])
    assert responses is not None, "The release's run was refused."
    assert not requests, "A finished run called the model."
    simulate("larger", humans, **RUNS[name] | {"respondents": 11})


def interrupt(released):
    keys = RUNS["conversation"] | {"backend": {"calls_before_outage": 17}}
    simulate("first", humans_and_persona_files(), **keys)


def resume_in_mid_conversation(released):
    shutil.copytree(released / "interrupted" / "run", "run")
    simulate("resumed", humans_and_persona_files(), **RUNS["conversation"])


def sampled(survey):
    """Two simulators: one drawn like the people, and one that leans."""
    return {
        name: mp.read_responses(table.drop(columns="wt"), survey, simulated=True)
        for name, table in [("alike", people(300, 2)), ("leaning_5%", people(90, 3, lean=0.2))]
    }


def survey_design(released):
    survey, table = made_up.questionnaire(), people(480, 1)
    design = {"weight": "wt", "strata": "stratum", "psu": "village"}
    humans = mp.read_responses(table, survey, **design)
    simulators = sampled(survey)
    write_responses("humans.txt", humans)
    evaluate("clusters", humans, simulators, by=["sex", "sex:age"], resamples=9999, margin=0.15)
    compare_groups("groups", humans, by=["country", "sex"])
    domain = mp.read_responses(table, survey, where={"country": ["DEU", "CZE"]}, **design)
    evaluate("domain", domain, simulators["alike"], nonresponse="include", alpha=0.1, seed=3)


def conventions(name, released):
    survey = made_up.questionnaire()
    humans = mp.read_responses(people(200, 4), survey)
    evaluate("result", humans, sampled(survey), by="sex", conventions=name)
    compare_groups("groups", humans, by="age", conventions=name, seed=2)


def long_tables(released):
    survey = made_up.questionnaire()
    human_rows = made_up.long_table(people(150, 5), "sex", "wt")
    humans = mp.read_responses(human_rows, survey, weight="wt")
    model_rows = made_up.long_table(people(120, 6), "sex")
    model_rows = model_rows[model_rows.question != "trips"]
    model_rows["respondent"] = [f"r{n % 120 // 2}-{sex}" for n, sex in enumerate(model_rows.sex)]
    with messages_to("model.txt"):
        repeated = mp.read_responses(model_rows, survey, simulated=True)
        write_responses("model.txt", repeated)
    evaluate("result", humans, repeated, by="sex")


def tables_of_counts(released):
    survey = made_up.questionnaire()
    table = made_up.table_of_counts(people(400, 7))
    bases = table.groupby(["question", "group"])["count"].transform("sum")
    shares = table.assign(share=(100 * table["count"] / bases).round()).drop(columns="count")
    counts, percentages, no_base = (
        mp.read_responses(frame, survey) for frame in (table, shares.assign(n=bases), shares)
    )
    rows = sampled(survey)["alike"]
    evaluate("counts", counts, {"rows": rows, "percentages": percentages}, by="sex")
    evaluate("no_base", no_base, rows)
    evaluate("as_simulator", rows, {"counts": counts, "no_base": no_base}, by="sex")
    compare_groups("groups", counts, by="sex")


def no_questionnaire(released):
    with messages_to("read.txt"):
        humans, model = (
            mp.read_responses(table[["sex", *made_up.CODES]], attributes=["sex"], simulated=side)
            for table, side in [(people(80, 8), False), (people(12, 9, lean=0.4), True)]
        )
        write_responses("read.txt", humans)
    evaluate("result", humans, model, by="sex")
    evaluate("unknown_group", humans, model, by="sxe")
    evaluate("bad_margin", humans, model, margin=2)


def grid(released):
    humans = humans_and_persona_files()
    simulators = {}
    for language in ("en", "de", "cs"):
        for prompt in ("direct", "reasoning"):
            keys = {"language": language, "prompt": prompt, "memory": "conversation"}
            name = f"{language}-{prompt}"
            simulators[name], _ = simulate(name, humans, out=None, respondents=12, **keys)
    languages = {"USA": "en", "DEU": "de", "CZE": ["cs", "de"]}
    evaluate("result", humans, simulators, by="country", group_languages=languages)


def command_line(released):
    made_up.questionnaire()
    people(200, 10).to_csv("people.csv", index=False)
    people(100, 11, lean=0.1).to_csv("model.csv", index=False)
    shutil.copytree(released / "run-conversation" / "run", "run")
    flags = ["--questionnaire", "questionnaire.yaml", "--weight", "wt", "--by", "sex"]
    sides = ["people.csv", "model.csv", "folder=run", "table=run/answers.csv"]
    command("evaluate.txt", "evaluate", *sides, *flags, "--out", "scores", "--no-report")
    command("groups.txt", "groups", "people.csv", *flags, "--out", "groups", "--no-report")
    command("init.txt", "init", "people.csv", "--out", "draft")


# A case that opens a stored run comes after the case that stores it.
CASES = {
    "design": survey_design,
    **{
        f"conventions-{name}": partial(conventions, name)
        for name in ("standard", "radius", "misalignment", "llm-survey-eval")
    },
    "long": long_tables,
    "counts": tables_of_counts,
    "no_questionnaire": no_questionnaire,
    "grid": grid,
    **{f"run-{name}": partial(run, name) for name in RUNS},
    **{f"resume-{name}": partial(resume, name) for name in RUNS},
    "interrupted": interrupt,
    "resume-interrupted": resume_in_mid_conversation,
    "command_line": command_line,
}
