"""Every block in a survey store, and how flights join and leave them. Each change is written through to the store."""

from edge.errors import InputError
from edge.records.survey import Tree
from ground.survey.block import Block
from ground.survey.flight import Flight
from ground.survey.laying import Laying, find_laying, link, unlink
from ground.survey.records import BlockRecord, BlockTree, FlightRecord, Placing, Question, Sighting
from ground.survey.store import Store

SEARCH_GROWTH = 1.25  # In the air, look again when the map has grown this much: all the searches cost as five.


class Orchard:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._blocks = {record.id: Block(record) for record in store.blocks()}
        self.flights = {record.key: Flight(record) for record in store.flights()}
        self._serial = 0
        for sighting in store.sightings():
            self.flights[sighting.flight].sightings[sighting.record.id] = sighting
            self._serial = sighting.serial
        for verdict in store.verdicts():
            self.flights[verdict.flight].verdicts.setdefault(verdict.sighting, []).append(verdict)
        for flight in sorted(self.flights.values(), key=lambda flight: flight.record.laid):
            flight.footprints = {footprint.frame: footprint for footprint in store.footprints(flight.key)}
            self.block_of(flight).flights[flight.key] = flight
        for block in self.blocks.values():
            block.rebuild()

    @property
    def blocks(self) -> dict[int, Block]:
        """By id. A flight's own block lies empty, and unlisted, while the flight is laid on another."""
        return {id_: block for id_, block in self._blocks.items() if block.flights}

    def block_of(self, flight: Flight) -> Block:
        return self._blocks[flight.record.block]

    def latest_block(self) -> Block | None:
        """That of the last flight to arrive."""
        return self.block_of(next(reversed(self.flights.values()))) if self.flights else None

    def block_named(self, name: str) -> Block:
        found = [block for block in self.blocks.values() if block.name.casefold() == name.strip().casefold()]
        if len(found) != 1:
            names = ", ".join(repr(block.name) for block in self.blocks.values())
            raise InputError(repr(name), f"{len(found) or 'no'} blocks have this name", f"the store has {names}")
        return found[0]

    def tree_of(self, flight: str, sighting: int) -> tuple[Block, BlockTree] | None:
        """The block's tree that a flight's tree now is."""
        if flight not in self.flights or sighting not in self.flights[flight].sightings:
            return None
        block = self.block_of(self.flights[flight])
        tree = block.trees.get(self.flights[flight].sightings[sighting].tree_id)
        return (block, tree) if tree else None

    def flight(self, key: str, name: str, time_s: float) -> Flight:
        """The flight with this key. A new one starts as a block of its own."""
        if key not in self.flights:
            number = len(self.flights) + 1
            flight = self.flights[key] = Flight(
                FlightRecord(key=key, name=name, number=number, block=number, time_s=time_s)
            )
            block = self._blocks[number] = Block(BlockRecord(id=number))
            block.flights[key] = flight
            block.rebuild()
            self.store.save_block(block.record)
            self.store.save_flight(flight.record)
        return self.flights[key]

    def sight(self, flight: Flight, tree: Tree) -> Sighting:
        sighting = flight.sightings.get(tree.id)
        if sighting is None:
            self._serial += 1
            sighting = flight.sightings[tree.id] = Sighting(self._serial, flight.key, tree, self._serial)
            self.block_of(flight).admit(sighting)
        sighting.record = tree
        return sighting

    def is_due_for_search(self, flight: Flight) -> bool:
        record = flight.record
        if record.settled or record.apart or not self.is_movable(flight) or len(self.flights) == 1:
            return False
        return record.over or len(flight.sightings) > SEARCH_GROWTH * flight.searched_with

    def is_movable(self, flight: Flight) -> bool:
        """A block's first flight stays, once others lie on it."""
        return flight.record.block != flight.record.number or len(self.block_of(flight).flights) == 1

    def settle(self, flight: Flight) -> None:
        """Find the flight's block if that is still open, link its new trees, and bring the block up to date."""
        record, searching = flight.record, self.is_due_for_search(flight)
        if searching:
            flight.searched_with = len(flight.sightings)
            laying = self._search(flight)
            if laying and laying.clear:
                self._move(flight, self._blocks[laying.question.block], laying.question.choices[0].placing)
            elif record.over or record.placing is None:  # A fit that was clear stands until the whole flight is in.
                self._set_apart(flight, laying.question if laying else None)
        record.settled = record.over
        self._update(flight)
        if searching and record.over and record.placing:
            self._gather()

    def ask_again(self, flight: Flight) -> None:
        """Take a flight off its block, and let the grower say how it lies."""
        laying = self._search(flight) if self.is_movable(flight) else None
        if laying is None:
            raise InputError(flight.record.name, "no earlier flight lies under this one", "there is nothing to choose")
        self._set_apart(flight, laying.question)
        self._update(flight)

    def answer(self, flight: Flight, choice: int | None) -> None:
        """Lay the flight by one of its question's choices; None keeps it a block of its own."""
        question = flight.record.question
        if question is None or not flight.record.over or not 0 <= (choice or 0) < len(question.choices):
            raise InputError(flight.record.name, "that question is no longer open", "reload the page")
        if choice is None:
            self._set_apart(flight, None)
        elif question.block in self.blocks:
            self._move(flight, self._blocks[question.block], question.choices[choice].placing)
        flight.record.apart = choice is None
        self._update(flight)
        self._gather()

    def _search(self, flight: Flight) -> Laying | None:
        def is_ready(block: Block) -> bool:
            others = [other for other in block.flights.values() if other is not flight]
            return bool(others) and not any(other.record.question for other in others)

        return find_laying(flight, filter(is_ready, self.blocks.values()))

    def _gather(self) -> None:
        """A sortie can bridge two that did not touch, so those that lie alone get another try."""
        for flight in self.flights.values():
            record, block = flight.record, self.block_of(flight)
            alone = len(block.flights) == 1 and record.over and not record.apart
            if alone and not (flight.saw_whole_block() or block.record.fixed_numbers):
                laying = self._search(flight)
                if laying and laying.clear:
                    self._move(flight, self._blocks[laying.question.block], laying.question.choices[0].placing)
                elif laying and record.question:
                    record.question = laying.question
                self._update(flight)

    def _set_apart(self, flight: Flight, question: Question | None) -> None:
        self._move(flight, self._blocks[flight.record.number], None)
        flight.record.question = question

    def _move(self, flight: Flight, block: Block, placing: Placing | None) -> None:
        left, record = self.block_of(flight), flight.record
        unlink(flight, left)
        record.block, record.placing, record.question = block.record.id, placing, None
        if left is not block:
            record.laid = max(other.record.laid for other in self.flights.values()) + 1 if placing else 0
            block.flights[flight.key] = left.flights.pop(flight.key)
            if left.flights:
                left.rebuild()
            else:
                block.record.pests = block.record.pests.updated(left.record.pests)
        for changed in {left, block}:
            self.store.save_block(changed.record)
            self.store.save_sightings(seen for one in changed.flights.values() for seen in one.sightings.values())

    def _update(self, flight: Flight) -> None:
        block = self.block_of(flight)
        if len(block.flights) > 1:
            self.store.save_sightings(link(flight, block))
        block.rebuild()
        self.store.save_flight(flight.record)
