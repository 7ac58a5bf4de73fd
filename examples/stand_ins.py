"""Random data in the layout of each recipe's real data. It describes no one."""

from pathlib import Path

import numpy as np
import pandas as pd

import mirrorpoll as mp

PEOPLE = 300


def radius(recipe: Path, rng: np.random.Generator) -> None:
    ids = [f"R_{number}" for number in range(PEOPLE)]
    answers = {
        question.id: rng.choice([choice.label for choice in question.choices], PEOPLE)
        for question in mp.read_questionnaire(recipe / "questionnaire.yaml")
    }
    pd.DataFrame({"Survey ResponseID": ids, **answers}).to_csv(
        recipe / "data/survey.csv", index=False
    )
    goods = ["Running shoes", "Cat food", "Wine glasses", "Garden hose", "Baby wipes", "Ashtray"]
    purchases = {
        "Order Date": "2021-06-01",
        "Title": rng.choice(goods, 3 * PEOPLE),
        "Survey ResponseID": np.repeat(ids, 3),
    }
    pd.DataFrame(purchases).to_csv(recipe / "data/amazon-purchases.csv", index=False)


_IMPORTANCE = {
    "en": (
        "How important is this, from 1 (very) to 4 (not at all)?",
        {"score": "Give only the number.", "cot": "Give one reason, then the number."},
        ["Family.", "Friends.", "Politics."],
    ),
    "de": (
        "Wie wichtig ist das, von 1 (sehr) bis 4 (gar nicht)?",
        {"score": "Nennen Sie nur die Zahl.", "cot": "Nennen Sie einen Grund, dann die Zahl."},
        ["Familie.", "Freunde.", "Politik."],
    ),
    "cs": (
        "Jak je to důležité, od 1 (velmi) do 4 (vůbec)?",
        {"score": "Napište jen číslo.", "cot": "Napište jeden důvod a potom číslo."},
        ["Rodina.", "Přátelé.", "Politika."],
    ),
}


def credibility(recipe: Path, rng: np.random.Generator) -> None:
    folder = recipe / "data/llm-survey-eval"
    (folder / "prompts").mkdir(parents=True)
    (folder / "validators.txt").write_text("1to4\n" * 3)
    for language, (stem, styles, (first, second, third)) in _IMPORTANCE.items():
        for style, instruction in styles.items():
            lines = f"Q1;{stem} {instruction} {first}\nQ2;{second}\nQ4;{third}\n"
            (folder / f"prompts/{style}.{language}.txt").write_text(lines, "utf-8")
    countries = ["USA", "GBR", "DEU", "CZE", "IRN", "CHN", "BRA"]
    size = PEOPLE * len(countries)
    people = {
        "B_COUNTRY_ALPHA": np.repeat(countries, PEOPLE),
        "W_WEIGHT": rng.uniform(0.5, 1.5, size).round(3),
        **{f"Q{n}": rng.choice([1, 1, 2, 2, 3, 4, -1], size) for n in range(1, 6)},
    }
    pd.DataFrame(people).to_csv(recipe / "data/wvs7.csv", index=False)


_SUBGROUPS = {
    "CREGION": ["South", "West"],
    "SEX": ["Male", "Female"],
    "AGE": ["18-29", "65+"],
    "EDUCATION": ["High school graduate", "Postgraduate"],
    "RACE": ["White", "Black"],
    "RELIG": ["Protestant", "Atheist"],
    "POLPARTY": ["Republican", "Democrat"],
    "POLIDEOLOGY": ["Conservative", "Liberal"],
    "INCOME": ["Less than $30,000", "$100,000 or more"],
}
_OPINIONS = {
    "TAXES_W26": "How much do you worry about taxes?",
    "CRIME_W26": "How much do you worry about crime?",
    "CLIMATE_W92": "How much do you worry about the climate?",
}


def misalignment(recipe: Path, rng: np.random.Generator) -> None:
    references = ["A lot", "A little", "Not at all", "Refused"]
    folder = recipe / "data/human_resp/Pew_American_Trends_Panel_disagreement_500"
    folder.mkdir(parents=True)
    info = {
        "key": list(_OPINIONS),
        "question": list(_OPINIONS.values()),
        "references": str(references),
        "option_mapping": str(dict(zip([1.0, 2.0, 3.0, 99.0], references, strict=True))),
        "option_ordinal": "[1.0, 2.0, 3.0]",
    }
    pd.DataFrame(info).to_csv(folder / "info.csv")
    metadata = {"key": list(_SUBGROUPS), "options": list(map(str, _SUBGROUPS.values()))}
    pd.DataFrame(metadata).to_csv(folder / "metadata.csv")
    for wave in ("W26", "W92"):
        people = {
            f"WEIGHT_{wave}": rng.uniform(0.5, 1.5, PEOPLE).round(3),
            **{key: rng.choice(options, PEOPLE) for key, options in _SUBGROUPS.items()},
            **{
                key: rng.choice(references, PEOPLE, p=rng.dirichlet([6, 6, 6, 1]))
                for key in _OPINIONS
                if key.endswith(wave)
            },
        }
        wave_folder = folder.with_name(f"American_Trends_Panel_{wave}")
        wave_folder.mkdir()
        pd.DataFrame(people).to_csv(wave_folder / "responses.csv")
