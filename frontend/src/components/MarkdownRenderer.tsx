import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { m } from "../messages";
import { holdsAny, splitAt } from "../searchWords";

// HTML in the text is shown as text, which is react-markdown's default.
const components: Components = {
  // The page has its own h1, and the panel its h2.
  h1: "h3",
  h2: "h4",
  h3: "h5",
  h4: "h6",
  h5: "h6",
  img: ({ alt }) => <span className="faint">{m.shell.image(alt ?? "")}</span>,
  a: ({ href, children }) =>
    /^https?:\/\//.test(href ?? "") ? (
      <a href={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      <span title={href}>{children}</span>
    ),
};

interface Node {
  type: string;
  tagName?: string;
  properties?: object;
  value?: string;
  children?: Node[];
}

const element = (tagName: string, children: Node[]): Node => ({
  type: "element",
  tagName,
  properties: {},
  children,
});

function withMarks(node: Node, words: string[]): Node[] {
  if (node.children) {
    return [{ ...node, children: node.children.flatMap((child) => withMarks(child, words)) }];
  }
  if (node.value === undefined) return [node];
  return splitAt(node.value, words).map((value, index) =>
    index % 2 ? element("mark", [{ type: "text", value }]) : { type: "text", value },
  );
}

const showsAny = (node: Node, words: string[]): boolean =>
  node.children?.some((child) => showsAny(child, words)) ?? holdsAny(node.value ?? "", words);

/** A word can be lost to the formatting, as in a link's address. The text is then shown as it is. */
function marking(text: string, words: string[]) {
  const plain = { type: "root", children: [element("pre", [{ type: "text", value: text }])] };
  return () => (tree: Node) => withMarks(showsAny(tree, words) ? tree : plain, words)[0];
}

export default memo(function MarkdownRenderer({
  text,
  words = [],
}: {
  text: string;
  words?: string[];
}) {
  return (
    <ReactMarkdown
      remarkPlugins={[remarkGfm]}
      rehypePlugins={words.length && holdsAny(text, words) ? [marking(text, words)] : []}
      components={components}
    >
      {text}
    </ReactMarkdown>
  );
});
