// @task open-drawer
import { check, instruction } from "etude";
import { openDrawer } from "./lib/drawers";

const drawer = /(top|middle|bottom) drawer/.exec(instruction())?.[0];
check(drawer, "the instruction names a drawer");
await openDrawer(drawer!, 0.17);
