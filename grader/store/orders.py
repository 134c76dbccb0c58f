"""RUN/cluster.json: the commands whose work is on a cluster, and has not all been collected."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import Field

from grader.model.stored import Stored
from grader.store.run_folder import ORDERS_FILE, RunFolder
from grader.util.errors import MachineError


class Order(Stored):
    command: str
    """The shell command that collects the results."""
    again: bool
    just: list[str]
    tasks: list[str] = []

    @property
    def is_regrade(self) -> bool:
        return self.again or bool(self.just)

    @property
    def students(self) -> set[str]:
        return set(map(student_of, self.tasks))

    def does_the_same_as(self, other: "Order") -> bool:
        return (self.again, set(self.just)) == (other.again, set(other.just))


class OrderList(Stored):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    orders: list[Order] = []


def student_of(task: str) -> str:
    return task.rpartition(".")[0]


def open_orders(run: Path) -> list[Order]:
    remedy = " Remove it, and repeat the commands that have work on the cluster."
    return (RunFolder(run).read(ORDERS_FILE, OrderList, remedy) or OrderList()).orders


def save_orders(run: Path, orders: Iterable[Order]) -> None:
    if kept := [order for order in orders if order.tasks]:
        RunFolder(run).write(ORDERS_FILE, OrderList(orders=kept))
        return
    try:
        (run / ORDERS_FILE).unlink(missing_ok=True)
    except OSError as error:
        raise MachineError(f"Cannot remove {run / ORDERS_FILE}: {error.strerror}") from error


def take_over(run: Path, order: Order, students: set[str]) -> None:
    """This order replaces all others for these students. Without tasks, it closes them."""
    with RunFolder(run).locked():
        others = (
            each.model_copy(
                update={"tasks": [t for t in each.tasks if student_of(t) not in students]}
            )
            for each in open_orders(run)
        )
        save_orders(run, [*others, order])
