"""A site with one generated social network."""

import json
from argparse import Namespace

from .dataset import Dataset
from .processes import Command, timed
from .results import Figure, say
from .site import Site


class Deployment(Site):
    def __init__(self, options: Namespace, data: Dataset, name: str) -> None:
        super().__init__(options, data.folder.with_name(name), embedded=name == "embedded")
        self.data = data

    def load(self) -> Figure:
        say(f"importing into {self.folder}")
        files = self.data.folder
        command: Command = [
            *(self.braid, "import", "--users", files / "users.csv"),
            *("--links", files / "links.csv", "--posts", files / "posts.json"),
        ]
        figure = timed(command, self.folder / "import.log", self.env)
        self.imported.touch()
        return figure

    def expected(self, task: int) -> list[Figure]:
        """Right answers for known users in their own spelling, which any server must give."""
        cases = json.loads(self.answers.read_text())
        asked = [case | {"id": case["query"][0][1]} for case in cases if case["task"] == task]
        known = self.data.passwords({case["id"] for case in asked})
        return [case for case in asked if case["id"] in known]
