# @task two-arm-lift
import math

import etude
from etude import add, check, locate, locate_all, normalize, scale, subtract, together, tool_pose

pot = locate("pot")
handles = locate_all("handle")
check(len(handles) == 2, "both handles are in view")
# The left arm stands at x = 0, the right one opposite.
handles.sort(key=lambda handle: handle.position[0])


def take(arm: str, handle: etude.Thing) -> etude.Vec3:
    dx, dy, _ = subtract(handle.position, pot.position)
    outward = normalize([dx, dy, 0])
    # The bar is the loop's outer side; one finger goes inside the loop.
    x, y, _ = add(handle.position, scale(outward, handle.size[1] / 2 - 0.007))
    bar = tool_pose([x, y, handle.top - 0.01], yaw=math.atan2(dy, dx) - math.pi / 2)
    etude.open_gripper(arm=arm, width=0.045)
    etude.move_to(bar, arm=arm, approach=0.08)
    grip = etude.close_gripper(arm=arm)
    check(grip.holding, f"the {arm} arm holds its handle")
    return add(bar.position, [0, 0, 0.14])


left, right = together(lambda: take("left", handles[0]), lambda: take("right", handles[1]))
etude.move_together({"left": left, "right": right}, compliant=True)
