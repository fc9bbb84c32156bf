// Each program runs twice, instrumented in the sandbox and untouched in Node, and must agree.
import ts from "typescript";
import { expect, test } from "vitest";
import { run } from "./harness";

const programs = {
  generators: `
    function* inner() { try { out(yield 1); yield 2; } finally { out("closed"); } }
    function* outer() { const r = yield* inner(); yield; return r; }
    const g = outer(); out(g.next(), g.next("x"), g.return(5), g.next());
    const h = outer(); h.next(); try { h.throw("t"); } catch (e) { out(e); }`,
  "async iteration": `
    async function* g() { try { yield 1; yield* [2, 3]; } finally { await 0; out("closed"); } }
    for await (const x of g()) { out(x); if (x === 2) break; }
    for await (const x of [Promise.resolve(1), 2]) out(x);
    try { for await (const x of 5 as any) out(x); } catch (e) { out(e.name); }`,
  classes: `
    const make = (x) => x + 1;
    abstract class A { static n = 0; #p = make(1); f = () => this.#p; static { A.n = make(A.n); }
      constructor(public v: number, protected w = make(v)) { out(new.target.name); }
      get p() { return this.#p; } set p(x) { this.#p = x; } m() { return [this.v, this.w]; } }
    class B extends A { [make("k")] = make(this.v);
      constructor(readonly z: number) { super(z * 2); this.p = 7; } m() { return [super.m(), this.z]; } }
    const b = new B(1); out(b.m(), b.p, b.f(), b.f.name, A.n, { ...b }, new (class { x = 1 })); `,
  "optional chains": `
    const none: any = undefined, o: any = { v: 1, m() { return this; } };
    out(none?.m(out("no")).x.y(), o.m?.().v, o.no?.().v, o?.m()!.m().v, (o?.m)().v, none?.m()!.x);
    out((o.m as any)().v, delete none?.m().x, none?.[out("no")]); none?.m();`,
  labels: `
    a: b: for (let i = 0; i < 3; i++) { for (const j in [0, 1]) { if (j === "1") continue a; if (i === 2) break b; out(i, j); } }
    block: { out(1); break block; } let n = 0; c: do { if (++n < 3) continue c; } while (n < 4);
    if (n) while (n--) out(n); else for (;;) break;`,
  closures: `
    const fs = []; for (let i = 0; i < 3; i++) fs.push(() => i); out(fs.map((f) => f()));
    function f(a) { var a; out(a, g(), v, arguments.length); var v = 1; function g() { return 2; } } f(1, 2);
    try { out(x); let x; } catch (e) { out(e.name); }
    switch (2 as number) { case 1: let y = 1; case 2: y2(); default: out("d"); function y2() { out("h"); } }`,
  defaults: `
    const id = (x) => x;
    function f(a, b = id(a) + 1, { c = id(b), d: [e] = [id(9)] } = {}, g = () => a) { return [a, b, c, e, g(), g.name]; }
    out(f(1), f.length, f.name); let p, q, r;
    ({ p = id(1),
       k: [q,
           r = id(3)] } = { k: [2] } as any);
    [p,
     q] = [q,
           p]; out(p, q, r);
    const named = {
      f: () => 1,
      g: class {},
    }; out(named.f.name, named.g.name);`,
  "order of promises": `
    async function h(n, k) { for (let i = 0; i < k; i++) { await null; out(n, i); } return n; }
    const kept = h("k", 3); out(kept instanceof Promise, Promise.resolve(kept) === kept);
    const chain = Promise.resolve().then(() => out("t1")).then(() => out("t2"));
    out(await Promise.all([h("a", 2), h("b", 1), (async () => h("c", 1))(), kept, chain]));`,
  "try and finally": `
    function f() { try { return 1; } finally { out("f"); } } function g() { try { throw 1; } finally { return 2; } }
    out(f(), g()); for (const i of [0, 1]) { try { continue; } finally { out(i); } }
    try { await Promise.reject({ a: 1 }); } catch ({ a }) { out(a); } try { throw null; } catch { out("c"); }`,
  "TypeScript's own": `
    enum E { A, B = 5 } namespace N { export const v = E.B; export function f() { return v; } }
    function o(a: string): string; function o(a: any) { return a; } declare const z: number; type T = 1;
    const tag = (s, ...v) => [s.raw, v]; out(E[0], N.f(), o<any>("s") satisfies string, tag\`a\${o("1")}\`);
    const twice = (m) => function () { return m.call(this) * 2; }; class D { @twice m() { return 2; } } out(new D().m());
    { using r = { [Symbol.dispose]() { out("freed"); } }; out("in"); }
    out(Math.max(...[1, 2]), Array(3).length, new Date(5).getTime(), eval("1 + 1"), ((a, b) => a + b)(...[1, 2]));`,
};

const AsyncFunction = (async () => {}).constructor as any;

test.each(Object.entries(programs))(
  "instrumenting keeps the meaning of %s",
  async (_name, body) => {
    const source = `function out(...values) { console.log(JSON.stringify(values)); }${body}`;
    const compilerOptions = { target: ts.ScriptTarget.ES2022 };
    const expected: string[] = [];
    const plain = ts.transpileModule(source, { compilerOptions }).outputText;
    await new AsyncFunction("console", plain)({ log: (text) => expected.push(text) });

    const { output, error } = await run(source);
    expect(error).toBeUndefined();
    expect(output).toEqual(expected);
  },
);

test("modules keep live bindings, cycles and default exports", async () => {
  const { output, error } = await run({
    "policy.ts": `import f, { n, bump } from "./a"; import * as all from "./all";
      bump(); console.log(n, f.name, f(), Object.keys(all), (await import("./b")).early);`,
    "a.ts": `import "./b"; export let n = 0; export function bump() { n++; return Number("1"); }
      export default function () { return "d"; } export function hoisted() { return String(7); }`,
    "b.ts": 'import { hoisted } from "./a"; export const early = hoisted();',
    "all.ts": 'export * from "./b"; export { moveTo as go } from "etude";',
  });
  expect(error).toBeUndefined();
  expect(output).toEqual(['1 default d ["early", "go"] 7']);
});
