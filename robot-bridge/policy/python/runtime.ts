import { EtudeError } from "../../protocol/errors";
import type { Program, TypeProblem } from "../../protocol/program";
import type { PolicyRuntime, SessionOptions } from "../runtime";
import { Hosts } from "./hosts";
import { jobOf, Session } from "./session";

const CHECK_MILLISECONDS = 60_000;

/** Runs programs on the user's interpreter, each open session in a process of its own. */
export class PythonRuntime implements PolicyRuntime {
  private readonly hosts = new Hosts();
  private readonly sessions = new Set<Session>();

  async prepare(program: Program): Promise<void> {
    this.hosts.keep(program, await this.hosts.take(program));
  }

  open(program: Program | undefined, options: SessionOptions): Session {
    const session = new Session(program, options, this.hosts, (it) => this.sessions.delete(it));
    this.sessions.add(session);
    return session;
  }

  openConsole(options: SessionOptions): Session {
    return this.open(undefined, options);
  }

  callFunction({ source }: Program): Promise<never> {
    const message = "A task's function must be written in TypeScript.";
    return Promise.reject(new EtudeError("BAD_TASK", message, { file: source.entry }));
  }

  async check(program: Program): Promise<TypeProblem[]> {
    const host = await this.hosts.take(program);
    let timer: NodeJS.Timeout | undefined;
    let problems: TypeProblem[] | undefined;
    try {
      return (problems = await new Promise<TypeProblem[]>((resolve, reject) => {
        const fail = (why: string) => reject(new EtudeError("FAULT", `The check failed: ${why}`));
        timer = setTimeout(() => fail("it did not end."), CHECK_MILLISECONDS);
        const job = { type: "check" as const, ...jobOf(program) };
        host.begin(
          {
            message(message) {
              if (message.type === "problems") resolve(message.problems);
              if (message.type === "fault") fail(message.message);
            },
            output() {},
            exit: (code) => fail(`Python exited with code ${code}.`),
          },
          job,
        );
      }));
    } finally {
      clearTimeout(timer);
      host.letGo();
      this.hosts.giveBack(program, host, problems !== undefined);
    }
  }

  async dispose(): Promise<void> {
    this.hosts.dispose();
    for (const session of this.sessions) session.close();
  }
}
