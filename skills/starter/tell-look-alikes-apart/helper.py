import math

from etude import Thing, check


def nearest_to(things: list[Thing], landmark: Thing) -> Thing:
    """The one that stands closest to a landmark, measured along the table."""
    check(len(things) > 0, "there is something to choose from")
    return min(things, key=lambda thing: math.dist(thing.position[:2], landmark.position[:2]))
