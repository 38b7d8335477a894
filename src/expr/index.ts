export { escapeHeredoc, renderScript, runnableScript, showScript } from './script';
export { analyseTemplate, parseTemplate, renderTemplate, type Print, type TemplateNode } from './template';
