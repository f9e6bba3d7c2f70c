// What the model sees and says: stored entries, requests and replies.

interface TextBlock {
  type: 'text';
  text: string;
}

export interface ToolCall {
  type: 'tool_use';
  id: string;
  name: string;
  input: unknown;
  /** Something in its input has been forgotten since, so it must not run if it has not yet. */
  isAltered?: boolean;
}

export interface ToolResult {
  type: 'tool_result';
  tool_use_id: string;
  content: string;
  is_error: boolean;
}

/** What an OpenAI-compatible model must get back with its reply. It is sent only to the route that made it. */
export interface Reasoning {
  type: 'reasoning';
  route: string;
  /** Fields of the message, in Chat Completions. */
  fields?: { reasoning_content?: string; reasoning?: string; reasoning_details?: Record<string, unknown>[] };
  /** Each call's `extra_content`, which holds Gemini's signature. */
  callExtras?: (Record<string, unknown> | null)[];
  /** Thinking that came as a part of the content, as Mistral's does. */
  thought?: string;
  /** An item of the Responses API. */
  item?: { id: string; encrypted_content?: string; content?: { type: 'reasoning_text'; text: string }[] };
  /** What the Responses API called the text that follows. */
  phase?: 'commentary' | 'final_answer';
}

type Thinking = { type: 'thinking'; thinking: string; signature: string } | { type: 'redacted_thinking'; data: string } | Reasoning;

/** An image or a PDF. Its bytes are a stored blob, and are fetched only to be sent. */
export interface MediaBlock {
  type: 'media';
  id: string;
  path: string;
  mediaType: 'image/jpeg' | 'application/pdf';
  /** In bytes. */
  size: number;
  /** An estimate. */
  tokens: number;
  /** A PDF's text, already fenced, for a model that takes no files. */
  text?: string;
}

export type Block = TextBlock | MediaBlock | ToolCall | ToolResult | Thinking;

/** One row of a conversation's transcript. */
export interface Entry {
  id: number;
  runId: string | null;
  role: 'user' | 'assistant' | 'tool' | 'summary';
  blocks: Block[];
  /** For the model's own entries: the prefix that its thinking is bound to. */
  prefix: string | null;
  /** Fingerprints of the notes and summaries in it. */
  told: string[];
}

export interface ToolSpec {
  name: string;
  description: string;
  input_schema: { type: 'object'; [keyword: string]: unknown };
}

/** The part of a request that is frozen for a turn. Its id is a hash of the rest. */
export interface Prompt {
  id: string;
  sections: { name: string; text: string }[];
  tools: ToolSpec[];
}

/** Which entries a model call saw, and in what form. With its prompt, this rebuilds the exact request. */
export interface Window {
  conversationId: number;
  /** Entries after this id are in context. */
  after: number;
  /** Entries that stand before those: the latest summary, and an instruction that it would have swallowed. */
  lead: number[];
  /** Up to this id, thinking is left out for good. */
  thinkingAfter: number;
  /** Up to this id, entries are reduced to plain text for good. */
  plainUntil: number;
  /** Up to this id, long tool results and pictures are left out. The first release's requests have none. */
  trimmedUntil?: number;
}

export interface ModelMessage {
  role: 'user' | 'assistant';
  content: Block[];
}

export interface ModelRequest {
  system: string;
  tools: ToolSpec[];
  messages: ModelMessage[];
  /** The bytes of the media in the messages, by id. */
  blobs?: Map<string, Uint8Array>;
  maxTokens: number;
  effort?: 'low' | 'medium' | 'high' | 'xhigh' | 'max';
  /** A JSON Schema that the reply must fit. */
  format?: Record<string, unknown>;
  /** Whether to ask for prompt caching. */
  cache: boolean;
  /** Whether the cache is to last an hour, where the vendor offers that, and not five minutes. */
  isCacheLong?: boolean;
}

export interface Tokens {
  /** Input that was neither read from nor written to the cache. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour, which costs more. */
  longCacheWrite?: number;
  output: number;
  searches: number;
}

export const NO_TOKENS: Readonly<Tokens> = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, searches: 0 };

export const inputOf = (tokens: Tokens): number => tokens.input + tokens.cacheRead + tokens.cacheWrite;

export interface ModelReply {
  blocks: Block[];
  stopReason: string;
  /** Why the model refused, when it says. */
  stopDetail?: string;
  tokens: Tokens;
  /** What the vendor says that the call cost. */
  reportedUsd?: number;
}

export const textBlock = (text: string): TextBlock => ({ type: 'text', text });
export const isThinking = (block: Block): block is Thinking => ['thinking', 'redacted_thinking', 'reasoning'].includes(block.type);
export const callsOf = (blocks: Block[]): ToolCall[] => blocks.filter((block) => block.type === 'tool_use');

export const textOf = (blocks: Block[], separator = ''): string =>
  blocks
    .flatMap((block) => (block.type === 'text' ? [block.text] : []))
    .join(separator)
    .trim();
