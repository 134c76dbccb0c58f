"""Why workers do not work: a serial section, an imbalance, synchronisation or communication."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.platforms.profiling.activity import ALONE, Activity, Doing, Moment, State
from grader.platforms.profiling.finding import Finding
from grader.platforms.profiling.tally import Tally
from grader.util.text import counted

# Above this many meetings a second, the cost is the synchronisation and not an imbalance.
FREQUENT = 40_000
ADVICE = {
    "serial": "Share this part out among the {}s too, or make it shorter. A copy or a clearing "
    "loop counts like any other.",
    "turns": "Each {} waits for the one before it. Let all work on their own parts first, and "
    "then exchange the little that they need from each other.",
    "thread": "Give each thread the same amount of work, which is not always the same number of "
    "iterations. Smaller chunks, or schedule(dynamic), even it out.",
    "rank": "Give each rank the same amount of work, which is not always the same number of "
    "elements. Dealing out smaller blocks in turn evens it out.",
    "unused": "Let the number of threads follow OMP_NUM_THREADS, and give each of them a part.",
    "contention": "Let each {} work on data of its own, and combine the results once at the end, "
    "as a reduction does. Keep locked sections short, and chunks of a loop large.",
    "meetings": "Let the {}s do more between two meetings: move the barrier or the parallel region "
    "out of the inner loop, or leave it out if nothing depends on it.",
    "messages": "Send fewer and larger messages. A rank can often work out for itself what it "
    "would be sent, or add up its results before it sends them.",
    "volume": "Send only what the other ranks need, and only when they need it.",
}


@dataclass
class Waits:
    """The time in which cores do not work, by what is to blame."""

    activity: Activity
    worker: str
    seconds: float
    course_cores: int
    serial: Tally = field(default_factory=Tally)
    late: Tally = field(default_factory=Tally)
    awaited_at: Tally = field(default_factory=Tally)
    contention: Tally = field(default_factory=Tally)
    meetings: Tally = field(default_factory=Tally)
    messages: Tally = field(default_factory=Tally)
    alone: Counter[int] = field(default_factory=Counter)

    def findings(self) -> Iterator[Finding]:
        for moment in self.activity.moments:
            self._blame(moment)
        if self.serial.share:
            yield self._serial_section()
        if self.late.share:
            yield self._imbalance()
        if self.contention.share or self.meetings.share:
            yield self._synchronisation()
        if self.messages.share:
            yield self._communication()

    def _blame(self, moment: Moment) -> None:
        cores, working = self.activity.cores, moment.working
        if (spare := cores - len(working)) <= 0:
            return
        each_share = 1 / cores / len(self.activity.moments)
        # With more threads than cores, the threads that have a reason to wait explain idle cores.
        others = [each for each in moment.workers if each.state != State.WORKING]
        others.sort(key=lambda each: (each.state != State.CONTENDING, not each.places))
        contends, spokesman = others[0].state == State.CONTENDING, others[0]
        for each in others[:spare]:
            if each.state == State.CONTENDING or (contends and not working):
                each = each if each.state == State.CONTENDING else spokesman
                self.contention.add(each.places, each_share, each.call)
            elif not working or moment.meetings > FREQUENT:
                each = each if each.places else spokesman
                is_message = each.state == State.COMMUNICATING and each.call != "MPI_Barrier"
                tally = self.messages if is_message else self.meetings
                tally.add(each.places, each_share, each.call)
            elif self.activity.is_serial(moment):
                self.serial.add(working[0].places, each_share, working[0].call)
                self.alone[_number_of(moment, working[0])] += 1
            else:
                self.awaited_at.add(each.places, each_share, each.call)
                for late in working:
                    self.late.add(late.places, each_share / len(working))

    def _serial_section(self) -> Finding:
        cores, worker, tally = self.activity.cores, self.worker, self.serial
        time = tally.share * cores / (cores - 1)
        fraction, most = time / (self.activity.busy * cores), max(cores, self.course_cores)
        ((number, count),) = self.alone.most_common(1)
        is_one = count > ALONE * self.alone.total()
        who = (
            f"{worker.capitalize()} {number} works alone" if is_one else f"The {worker}s take turns"
        )
        evidence = (
            f"{who}{tally.where} for {time:.0%} of the time. With that, {most} {worker}s cannot be "
            f"more than {1 / (fraction + (1 - fraction) / most):.1f} times faster than one."
        )
        advice = ADVICE["serial" if is_one else "turns"].format(worker)
        return Finding("serial_section", tally.share, tally.places(), evidence, advice)

    def _imbalance(self) -> Finding:
        moments, cores, worker = self.activity.moments, self.activity.cores, self.worker
        work = Counter(
            at for m in moments for at, each in enumerate(m.workers) if each.state == State.WORKING
        )
        ranked = [(at, count / len(moments)) for at, count in work.most_common(cores)]
        evidence = f"The {worker}s wait for each other's work{self.late.where} for "
        evidence += f"{self.late.share:.0%} of their time."
        if len(ranked) < cores:
            evidence += f" Only {len(ranked)} of the {cores} cores ever work."
        elif ranked[0][1] - ranked[-1][1] > self.late.share / 2:
            evidence += (
                f" {worker.capitalize()} {ranked[0][0]} works for {ranked[0][1]:.0%} of the time, "
                f"and {worker} {ranked[-1][0]} for {ranked[-1][1]:.0%}."
            )
        places = self.late.places(with_region=True)
        known = {(each.file, each.line) for each in places}
        waits = [
            each for each in self.awaited_at.hottest[:1] if (each.file, each.line) not in known
        ]
        places += [each.saying("the others wait here") for each in waits]
        advice = ADVICE["unused" if len(ranked) < cores and worker == "thread" else worker]
        return Finding("imbalance", self.late.share, places, evidence, advice)

    def _synchronisation(self) -> Finding:
        contends = self.contention.share > self.meetings.share
        tally = self.contention if contends else self.meetings
        evidence = f"The {self.worker}s spend {tally.share:.0%} of their time "
        if contends:
            evidence += f"{_contended(tally.call)}{tally.where}."
        else:
            evidence += f"on meeting each other{tally.where}.{self._how_often('They meet')}"
        advice = ADVICE["contention" if contends else "meetings"].format(self.worker)
        share = self.contention.share + self.meetings.share
        # A compiler may put the call for the next chunk at any line of the loop.
        places = tally.places(with_region="loop" in tally.call)
        return Finding("synchronisation", share, places, evidence, advice)

    def _communication(self) -> Finding:
        tally = self.messages
        evidence = (
            f"The ranks spend {tally.share:.0%} of their time in {tally.call or 'MPI'}"
            f"{tally.where}.{self._how_often('Rank 0 calls MPI')}"
        )
        advice = ADVICE["messages" if self._meetings_a_second > FREQUENT / 2 else "volume"]
        return Finding("communication", tally.share, tally.places(), evidence, advice)

    @property
    def _meetings_a_second(self) -> float:
        return sum(each.meetings for each in self.activity.moments) / len(self.activity.moments)

    def _how_often(self, what: str) -> str:
        count = int(float(f"{self._meetings_a_second * self.seconds:.2g}"))
        return f" {what} about {counted(count, 'time')}." if count > 9 else ""


def _number_of(moment: Moment, doing: Doing) -> int:
    return next(at for at, each in enumerate(moment.workers) if each is doing)


def _contended(call: str) -> str:
    if "loop" in call:
        return "on fetching their next chunk or turn of the loop"
    if "task" in call:
        return "on making tasks"
    return "waiting for a lock" if call and "atomic" not in call else "on atomic updates"
