import { boxAt } from "../colliders";
import { FLOOR_Z, TABLE } from "../room";
import { tag, type Document, type Sections } from "./xml";

export function roomSections(document: Document): Sections {
  const body = (name: string, geom: string): string =>
    tag("body", { name: document.idOf("link", name) }, geom);
  return {
    worldbody: [
      body("table", document.geom(boxAt(TABLE.center, TABLE.size), {})),
      body("floor", tag("geom", { type: "plane", size: [0, 0, 1], pos: [0, 0, FLOOR_Z] })),
    ],
  };
}
