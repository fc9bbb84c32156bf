// @task restack
import { add, home, locate } from "etude";
import { pickUp, setDown } from "./lib/handling";

// Green goes down beside the stack, towards the middle of the table.
const green = await locate("green cube");
const [x, y] = green.position;
await setDown(add([x, y > 0 ? y - 0.16 : y + 0.16, 0], await pickUp(green)));

// Only now is all of the red cube in view.
await home();
const red = await locate("red cube");
const base = await locate("green cube");
await setDown(add([base.position[0], base.position[1], base.top], await pickUp(red)));
