"""A small study on disk, and what a run of it wrote."""

import csv
import json
import sys

COMMAND = [sys.executable, "-m", "mirrorpoll"]
TOPICS = ("parks", "roads", "schools", "science", "defence")


def write_questionnaire(folder):
    questions = [
        {
            "id": topic,
            "text": f"Is spending on {topic} too low or too high?",
            "options": ["Too low", "About right", "Too high"],
        }
        for topic in TOPICS
    ]
    path = folder / "questionnaire.yaml"
    path.write_text(json.dumps({"name": "Spending", "questions": questions}))
    return path


def write_study(folder, **keys):
    path = folder / "study.yaml"
    path.write_text(json.dumps({"questionnaire": write_questionnaire(folder).name, **keys}))
    return path


def answers(folder):
    """The rows of answers.csv, without the simulator's name."""
    with (folder / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        columns = ("respondent", "question", "answer", "status", "reply")
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]
