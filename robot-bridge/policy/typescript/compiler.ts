export { compileBlock, compileExpression } from "./block";
export { checkProgram, typeCheckedFiles as checkedFiles } from "./check";
export { compileProgram } from "./compile";
