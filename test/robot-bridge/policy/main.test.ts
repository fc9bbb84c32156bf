import { expect, test } from "vitest";
import { play } from "../../support/episode";

const MAIN = 'export default async function main() { console.log("ran"); await wait(0.02); }';

test.each([MAIN, `${MAIN} await main();`, `param("a", 1); ${MAIN}`])(
  "`%s` runs main once",
  async (code) => {
    const { logs, error } = await play(code);
    expect([logs, error]).toEqual([["ran"], undefined]);
  },
);

test("a policy that acts at its top level keeps its default export to itself", async () => {
  expect((await play(`${MAIN} await wait(0.02);`)).logs).toEqual([]);
});
