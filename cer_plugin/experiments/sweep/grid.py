"""What a grid may say. docs/experiments.md describes each key."""

from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Name = Annotated[str, Field(min_length=1)]
Seeds = Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], Field(min_length=1)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Evaluation(Strict):
    data: Any
    """A data path as in a config. Null means that there is none."""
    overrides: dict[str, Any] = {}


class System(Strict):
    name: Name
    description: str = ""
    config: str | None = None
    archive: str | None = None
    ensemble: Annotated[list[Name], Field(min_length=1)] | None = None
    overrides: dict[str, Any] = {}
    env: dict[str, str] = {}
    init: Name | None = None
    train: bool = True
    control: bool = False
    """Whether a score at chance is a result, and not a failure to learn."""
    seeds: Seeds | None = None
    requires: list[str | None] = []
    evaluations: dict[Name, Evaluation] | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(source is not None for source in (self.config, self.archive, self.ensemble)) != 1:
            raise ValueError(f"'{self.name}' needs exactly one of config, archive and ensemble")
        if self.config is None and (self.overrides or self.init or not self.train):
            raise ValueError(f"'{self.name}' has no config, so it takes no overrides, init or train")
        if self.archive and self.seeds:
            raise ValueError(f"'{self.name}' is a finished archive, so it takes no seeds")
        if self.ensemble and len(set(self.ensemble)) < len(self.ensemble):
            raise ValueError(f"'{self.name}' names a member twice")
        return self

    @property
    def needs(self) -> list[str]:
        return self.ensemble or ([self.init] if self.init else [])


class Selection(Strict):
    system: Name | None = None
    evaluation: Name | None = None
    metric: Name | None = None


class Cell(Selection):
    paper: float | None = None


class Column(Selection):
    title: str


class Row(Selection):
    title: str | None = None
    paper: list[float | None] | None = None
    cells: list[Cell | None] | None = None


class Table(Strict):
    title: str
    caption: str = ""
    columns: Annotated[list[Column], Field(min_length=1)]
    rows: Annotated[list[Row], Field(min_length=1)]

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        for number, row in enumerate(self.rows):
            for key, values in (("paper", row.paper), ("cells", row.cells)):
                if values is not None and len(values) != len(self.columns):
                    raise ValueError(f"rows[{number}].{key} needs one entry for each of the columns")
        return self

    def cells_of(self, row: Row) -> list[Cell]:
        """Each key comes from the cell, else the row, else the column. A null cell selects nothing."""
        cells = []
        for index, column in enumerate(self.columns):
            own = row.cells[index] if row.cells else Cell()
            merged: dict[str, Any] = {"metric": "accuracy", "paper": row.paper[index] if row.paper else None}
            for source in (column, row, own) if own else ():
                merged |= source.model_dump(include=set(Selection.model_fields), exclude_none=True)
            if own and own.paper is not None:
                merged["paper"] = own.paper
            cells.append(Cell(**merged))
        return cells


class Comparison(Strict):
    systems: tuple[Name, Name]
    evaluation: Name
    metric: Name = "accuracy"
    title: str = ""


class Figure(Strict):
    type: Name
    title: str
    caption: str = ""
    systems: list[Name] = []
    evaluation: Name | None = None
    options: dict[str, Any] = {}


class Grid(Strict):
    title: str
    notes: list[str] = []
    seeds: Seeds = [1]
    env: dict[str, str] = {}
    evaluations: dict[Name, Evaluation] = {}
    systems: Annotated[list[System], Field(min_length=1)]
    tables: list[Table] = []
    comparisons: list[Comparison] = []
    figures: list[Figure] = []

    def system(self, name: str) -> System:
        for system in self.systems:
            if system.name == name:
                return system
        raise ValueError(f"there is no system named '{name}'")

    def evaluations_of(self, system: System) -> dict[str, Evaluation]:
        return self.evaluations if system.evaluations is None else system.evaluations

    def seeds_of(self, system: System) -> list[int | None]:
        """None stands for the one run of a finished archive, or of an ensemble over all seeds."""
        return [*(system.seeds or self.seeds)] if system.seeds or system.config else [None]

    def sources_of(self, system: System, seed: int | None) -> list[tuple[str, int | None]]:
        """The runs whose archives this run is made from."""
        sources: list[tuple[str, int | None]] = []
        for name in system.needs:
            seeds = self.seeds_of(self.system(name))
            if seed is not None and len(seeds) > 1 and seed not in seeds:
                raise ValueError(f"'{system.name}' has seed {seed}, but '{name}', which it needs, has not")
            sources += [(name, each) for each in (seeds if seed is None or len(seeds) == 1 else [seed])]
        return sources

    def in_order(self) -> list[System]:
        """Every system after those it needs."""
        try:
            order = TopologicalSorter({system.name: system.needs for system in self.systems}).static_order()
            return [self.system(name) for name in order]
        except CycleError as error:
            raise ValueError(f"systems need each other in a circle: {', '.join(error.args[1])}") from None

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        names = [system.name for system in self.systems]
        for system in self.in_order():
            seeds = self.seeds_of(system)
            if names.count(system.name) > 1:
                raise ValueError(f"two systems are named '{system.name}'")
            if len(set(seeds)) < len(seeds):
                raise ValueError(f"'{system.name}' has a seed twice")
            for seed in seeds:
                if len(self.sources_of(system, seed)) < 2 and system.ensemble:
                    raise ValueError(f"the ensemble '{system.name}' needs at least two runs")
        for table in self.tables:
            for cell in (cell for row in table.rows for cell in table.cells_of(row) if cell.system):
                self._check_selection(str(cell.system), cell.evaluation, f"table '{table.title}'")
        for comparison in self.comparisons:
            for name in comparison.systems:
                self._check_selection(name, comparison.evaluation, "a comparison")
        for figure in self.figures:
            for name in figure.systems:
                self._check_selection(name, figure.evaluation, f"figure '{figure.title}'")
        return self

    def _check_selection(self, name: str, evaluation: str | None, place: str) -> None:
        known = self.evaluations_of(self.system(name))
        if evaluation not in known:
            asked = "no evaluation" if evaluation is None else f"the evaluation '{evaluation}'"
            raise ValueError(f"{place} names {asked} for '{name}', which has: {', '.join(known) or 'none'}")
