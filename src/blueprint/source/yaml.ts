import { Composer, CST, isScalar, Lexer, Parser, type YAMLError } from 'yaml';
import type { Span } from '../../expr';
import { sentenceOf, type ProblemCode } from '../problem';
import { Field, type Source } from './field';
import { MAX_DEPTH, TOO_DEEP, treeOf } from './tree';

/** Later syntax errors mostly follow from the first. */
const MAX_SYNTAX_ERRORS = 5;

type Report = (span: Span, code: ProblemCode, message: string) => void;

/** Reads YAML, or JSON. Gives undefined, having said why, if the text is neither. */
export function parseYaml(source: Source): Field | undefined {
  const { file, text, problems } = source;
  const report: Report = (span, code, message) => problems.report({ file, text, span }, code, message);

  const tokens = tokensOf(text, report);
  if (!tokens) return undefined;
  // The library's own check for repeated keys takes quadratic time.
  const composer = new Composer({ schema: 'core', uniqueKeys: false, merge: false, resolveKnownTags: false });
  const documents = [...composer.compose(tokens, true, text.length)];

  const errors = documents.flatMap((document) => document.errors);
  const tabs = errors.filter(({ code }) => code === 'TAB_AS_INDENT');
  let reportedTo = -1;
  for (const error of (tabs.length > 0 ? tabs : errors).slice(0, MAX_SYNTAX_ERRORS)) {
    if (error.pos[0] <= reportedTo) continue;
    reportedTo = (text + '\n').indexOf('\n', error.pos[0]);
    report(error.pos, ...explain(error));
  }
  if (errors.length > 0) return undefined;

  const [first, second] = documents.filter(({ contents }) => contents && !(isScalar(contents) && !contents.source));
  if (second) {
    report([second.range[0], second.range[0] + 3], 'BAD_YAML', 'A file holds one document. Move this one to its own.');
    return undefined;
  }
  const tree = treeOf(first?.contents ?? null, source);
  return tree && new Field(source, { tree });
}

function tokensOf(text: string, report: Report): CST.Token[] | undefined {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let previous = '';
  let refused = false;
  for (const lexeme of new Lexer().lex(text)) {
    const { offset } = parser;
    const slip = slipAt(offset, lexeme, previous);
    if (slip) report(...slip);
    refused ||= slip !== undefined;
    if (parser.stack.length > MAX_DEPTH) {
      if (!refused) report([offset, offset + 1], 'LIMIT_EXCEEDED', TOO_DEEP);
      return undefined;
    }
    previous = lexeme;
    for (const token of parser.next(lexeme)) tokens.push(token);
  }
  return refused ? undefined : [...tokens, ...parser.end()];
}

/** Slips that YAML would read as something else, or report without their cause. */
function slipAt(offset: number, lexeme: string, previous: string): Parameters<Report> | undefined {
  if (lexeme === '{' && previous === '{') {
    const advice = 'Put the whole value in quotes, or write it as a block after "|".';
    return [[offset - 1, offset + 1], 'UNQUOTED_TEMPLATE', `YAML reads "{{" here as the start of a map. ${advice}`];
  }
  if (previous !== CST.SCALAR) return undefined;
  if (lexeme.startsWith('```')) return [[offset, offset + 3], 'BAD_YAML', 'This is a Markdown fence. Remove the line.'];
  const length = /^(-|[\w-]+:)?\u00a0/.exec(lexeme)?.[0].length;
  if (length === undefined) return undefined;
  const message = 'This is a no-break space, which YAML reads as text. Type a plain space, or quote the value.';
  return [[offset + length - 1, offset + length], 'BAD_YAML', message];
}

function explain(error: YAMLError): [ProblemCode, string] {
  switch (error.code) {
    case 'TAB_AS_INDENT':
      return ['TAB_INDENT', 'YAML cannot be indented with tabs. Use spaces.'];
    case 'BLOCK_AS_IMPLICIT_KEY':
      return ['BAD_YAML', 'A map cannot start here. Quote a value that holds ": ", and line up the keys of one map.'];
    case 'BAD_DQ_ESCAPE':
      return ['BAD_YAML', `${sentenceOf(error)} Double the backslash, or use single quotes.`];
    default:
      return ['BAD_YAML', `${sentenceOf(error)} Check the indentation, quotes and brackets here.`];
  }
}
