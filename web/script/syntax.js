// The colours of source text. They come from a scan, not a parse, and nothing else depends on them.

/** The style of each class that `classify` gives. */
export const SYNTAX_CLASSES = ['', 'comment', 'string', 'number', 'keyword'];
const [COMMENT, STRING, NUMBER, KEYWORD] = [1, 2, 3, 4];

const SHARED_WORDS =
  'break case catch continue default else false finally for function if in new return switch true try undefined var';

/** @type {Record<string, Set<string>>} */
const KEYWORDS = {
  yak: new Set(
    `${SHARED_WORDS} assert chan def defer elif fallthrough fn func go include make map nil panic range recover`.split(
      ' ',
    ),
  ),
  javascript: new Set(
    `${SHARED_WORDS} async await class const delete do enum export extends import instanceof interface let null of static super this throw typeof void while with yield`.split(
      ' ',
    ),
  ),
};

/**
 * Where a quoted text ends. Only a backquote's may have several lines.
 * @param {string} text
 * @param {number} start
 * @param {boolean} isRaw
 */
function endOfQuote(text, start, isRaw) {
  const quote = text[start];
  let inClass = false;
  for (let at = start + 1; at < text.length; at++) {
    const c = text[at];
    if (c === '\\' && !isRaw) at++;
    else if (c === quote && !inClass) return at + 1;
    else if (c === '\n' && quote !== '`') return at;
    else if (quote === '/' && (c === '[' || c === ']')) inClass = c === '[';
  }
  return text.length;
}

/**
 * The class of each character.
 * @param {string} text
 * @param {string} language
 */
export function classify(text, language) {
  const classes = new Uint8Array(text.length);
  const isYak = language === 'yak';
  const tokens = /\/[/*]|<<<'?(\w+)|\d[\w.]*|[\p{L}_$][\p{L}\p{N}_$]*|\S/gu;
  const after = (/** @type {string} */ mark) => {
    const found = text.indexOf(mark, tokens.lastIndex);
    return found < 0 ? text.length : found + mark.length;
  };
  let previous = ';';
  for (let match; (match = tokens.exec(text));) {
    const [token, tag] = match;
    const startsPattern = token === '/' && !isYak && /^([(,=:[!&|?{;]|return)$/.test(previous);
    let [kind, end] = [0, tokens.lastIndex];
    if (token === '//' || (token === '#' && isYak)) [kind, end] = [COMMENT, after('\n')];
    else if (token === '/*') [kind, end] = [COMMENT, after('*/')];
    else if (tag && isYak) [kind, end] = [STRING, after(`\n${tag}`)];
    else if ('"\'`'.includes(token) || startsPattern) {
      [kind, end] = [STRING, endOfQuote(text, match.index, isYak && token === '`')];
    } else if (/^\d/.test(token)) kind = NUMBER;
    else if (previous !== '.' && KEYWORDS[language]?.has(token)) kind = KEYWORD;
    classes.fill(kind, match.index, end);
    tokens.lastIndex = end;
    if (kind !== COMMENT) previous = token;
  }
  return classes;
}
