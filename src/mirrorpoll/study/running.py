"""A study from its file to its report."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from mirrorpoll import analysis, formats
from mirrorpoll.formats.questionnaires import read_questionnaire
from mirrorpoll.simulation import Progress
from mirrorpoll.study.caveats import warn_caller
from mirrorpoll.study.folders import RUN_FILES, check_output
from mirrorpoll.study.planning import Plan, plan_study
from mirrorpoll.study.result import Result
from mirrorpoll.study.simulating import Simulated, simulate_study
from mirrorpoll.study.study_file import Study, load_study
from mirrorpoll.survey import Questionnaire, Responses, RunError, warning
from mirrorpoll.survey.diagnostics import merged
from mirrorpoll.survey.errors import located


def run_study(
    study: str | PathLike[str],
    *,
    out: str | PathLike[str],
    cluster: object | None = None,
    progress: Progress | None = None,
) -> Result | None:
    """Simulate a study, compare it with its humans and save the report, as `mirrorpoll run` does.

    Parameters
    ----------
    study : path
        The study file.
    out : path
        The folder for the replies and the results. The same call resumes there.
    cluster, progress : optional
        As for `simulate`.

    Returns
    -------
    Result or None
        None if the study has no `humans`.

    Raises
    ------
    InputError
        If a file or a setting is wrong, or differs from that of the answers stored in `out`.
    RunError
        If the run ends unfinished. What it has is saved first.

    Examples
    --------
    A study names its model, so it needs weights or a server. This stand-in always says yes.

    >>> from http.server import BaseHTTPRequestHandler, HTTPServer
    >>> from threading import Thread
    >>> class Agreeable(BaseHTTPRequestHandler):
    ...     def do_POST(self):
    ...         self.rfile.read(int(self.headers["Content-Length"]))
    ...         self.send_response(200)
    ...         self.end_headers()
    ...         self.wfile.write(
    ...             b'{"choices": [{"message": {"content": "Yes"}}],'
    ...             b' "usage": {"prompt_tokens": 20, "completion_tokens": 1}}'
    ...         )
    >>> server = HTTPServer(("127.0.0.1", 0), Agreeable)
    >>> Thread(target=server.serve_forever, daemon=True).start()

    >>> from pathlib import Path
    >>> import mirrorpoll as mp
    >>> _ = Path("pets.yaml").write_text("questions: [{id: dog, text: Dog, options: [Yes, No]}]")
    >>> _ = Path("people.csv").write_text("dog\\n" + "Yes\\nNo\\n" * 20)
    >>> _ = Path("study.yaml").write_text(
    ...     "questionnaire: pets.yaml\\nhumans: people.csv\\nrespondents: 4\\n"
    ...     f"model: openai:agreeable\\nbase_url: http://127.0.0.1:{server.server_port}/v1"
    ... )
    >>> mp.run_study("study.yaml", out="results").questions["tvd"].tolist()
    [0.5]
    >>> server.shutdown(); server.server_close()
    """
    ready = ReadyStudy.load(Path(study), Path(out))
    simulated = ready.simulate(cluster=cluster, progress=progress)
    result = ready.evaluate(simulated)
    warn_caller(result.warnings if result else simulated.warnings)
    if simulated.incomplete:
        raise RunError(simulated.incomplete)
    return result


@dataclass(frozen=True, eq=False)
class ReadyStudy:
    """A study whose files have been read and checked, so that long work may start."""

    study: Study
    questionnaire: Questionnaire
    humans: Responses | None
    out: Path

    @classmethod
    def load(cls, path: Path, out: Path) -> "ReadyStudy":
        study = load_study(path)
        inputs = [study.questionnaire, study.humans and study.humans.data, study.keys.personas.file]
        check_output(out, inputs, RUN_FILES)
        questionnaire = read_questionnaire(study.questionnaire)
        humans = None
        if study.humans is not None:
            attributes = study.attribute_columns()
            humans = formats.read_responses(study.humans, questionnaire, attributes=attributes)
            with located(str(path)):
                analysis.check_groups(humans, study.keys.by)
        return cls(study, questionnaire, humans, out)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What reading the files found, worth knowing before the run."""
        return (
            *self.questionnaire.warnings,
            *(self.humans.warnings if self.humans is not None else ()),
        )

    def plan(self) -> Plan:
        return plan_study(self.study, self.questionnaire, self.humans, self.out)

    def chance_of_yes(self, plan: Plan) -> float | None:
        """How often a perfect simulator would get a yes for totals."""
        if self.humans is None or plan.sample_size is None:
            return None
        return analysis.chance_of_yes(self.humans, plan.sample_size, self.study.settings)

    def simulate(self, *, cluster: object | None, progress: Progress | None) -> Simulated:
        simulated = simulate_study(
            self.study,
            self.questionnaire,
            self.humans,
            self.out,
            cluster=cluster,
            progress=progress,
        )
        evaluated = self.humans is not None and simulated.responses
        if evaluated or not (self.out / "result.json").exists():
            return simulated
        stale = f"The scores and the report in {self.out} are from an earlier run, not this one."
        return replace(simulated, diagnostics=(*simulated.diagnostics, warning("stale", stale)))

    def evaluate(self, simulated: Simulated, *, report: bool = True) -> Result | None:
        """Compare and save, unless one side has no answers."""
        if self.humans is None or not simulated.responses:
            return None
        compared = analysis.evaluate(
            self.humans, simulated.responses, by=self.study.keys.by, settings=self.study.settings
        )
        # A report on part of a run must say so itself, since it travels without the terminal.
        diagnostics = merged(
            [*simulated.incomplete_warning, *compared.diagnostics, *simulated.diagnostics]
        )
        result = Result(replace(compared, diagnostics=diagnostics))
        result.save(self.out, report=report)
        return result
