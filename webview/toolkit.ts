// The toolkit is archived upstream, so this is the one module that knows it.
export {
  VSCodeButton as Button,
  VSCodeProgressRing as Spinner,
} from "@vscode/webview-ui-toolkit/react/index.js";
