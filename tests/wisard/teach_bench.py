"""A robot that starts empty is driven by hand for some laps, then drives alone."""

import cocotb
import numpy as np

from lutwise.hdl.learning_tops import LearningProtocol, Order
from lutwise.hdl.robot.remote import ORDER, stamp
from lutwise.pymodel.weightless.learner import Learner
from lutwise.pymodel.world.physics import TOP_READING
from lutwise.sim_tests import bench
from lutwise.sim_tests.closed_loop import Loop
from lutwise.sim_tests.rig import Rig
from lutwise.sim_tests.serial_line import SerialLine

KEYS = STRAIGHT, LEFT, RIGHT = range(3)
GLANCE_MS, FORGET_MS, REPEAT_MS, SLIPS = 16, 48, 150, 0.05


class Hand:
    """Glances at where the line lies under the sensors, and now and then hits a wrong key."""

    def __init__(self, line, robot):
        self._line, self._stamp, self._rng = line, stamp(robot), np.random.default_rng(0)
        self._sent, self._sent_ms, self._side, self._centred_ms = None, 0, STRAIGHT, 0

    async def steer(self, world):
        now_ms = world.steps * world.step_ms
        if now_ms % GLANCE_MS:
            return
        seen = world.states["reading"][0, :4] > TOP_READING / 2
        self._centred_ms += GLANCE_MS * seen.any()
        if seen[0] or seen[3]:
            self._side, self._centred_ms = KEYS[int(seen[0]) - int(seen[3])], 0
        elif self._centred_ms > FORGET_MS:
            self._side = STRAIGHT
        key = KEYS[np.sign(seen @ [3, 1, -1, -3])] if seen.any() else self._side
        key = self._rng.integers(3) if self._rng.random() < SLIPS else key
        if key != self._sent or not 0 <= now_ms - self._sent_ms < REPEAT_MS:
            self._sent, self._sent_ms = key, now_ms
            cocotb.start_soon(self.order(drive=1, action=key + 1))

    async def order(self, **message):
        await self._line.send(ORDER.encode({"stamp": self._stamp, **message}))


async def entry(line, protocol, **order):
    line.received.clear()
    await line.send(protocol.order.encode(order))
    await line.idle(protocol.entry.characters + 1 + 8 * (order["order"] == Order.CLEAR))
    [reply] = protocol.entry.extract(line.received)
    return reply


@cocotb.test()
async def taught_by_hand_then_alone(dut):
    robot, network, clock_hz, baud, lessons, unseen = bench.job()
    rig, protocol = await Rig.start(dut, robot, clock_hz), LearningProtocol(network)
    loop, line = Loop(rig), SerialLine(dut.rx, dut.tx, baud)
    hand = Hand(line, robot)

    async def outing(course, by_hand):
        loop.place(course)
        await rig.wait(100)  # for the memory of the last track to fade
        if by_hand:
            await hand.order(drive=1, action=0)
        await rig.press()
        run = await loop.run(hand.steer if by_hand else None)
        await rig.wait(GLANCE_MS)
        if by_hand:
            await hand.order(drive=0)
        elif dut.armed.value:
            await rig.press()
        return run

    report = {"untaught": await outing(unseen, by_hand=False)}
    report["taught"] = [await outing(course, by_hand=True) for course in lessons]
    loop.place(unseen)
    await rig.press()
    report["clear_while_armed"] = await entry(line, protocol, order=Order.CLEAR)
    await rig.press()
    report["alone"] = await outing(unseen, by_hand=False)
    learner = Learner(network)
    for address in range(learner.counts.shape[1]):
        reply = await entry(line, protocol, order=Order.READ, address=address)
        learner.store(address, reply["words"])
    bench.report(report | {"network": learner.network})
