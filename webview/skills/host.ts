import type { FromSkills, SkillPage } from "../../extension/protocol/skills";
import { connectHost } from "../shared/host";

export const host = connectHost<SkillPage, FromSkills>();
