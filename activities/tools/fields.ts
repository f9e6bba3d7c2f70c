// The fields that the schemas of several tools share.
import { z } from 'zod';
import { cleanText, oneLine } from '../../core/text.ts';

export const path = z.string().min(1, 'give a path');

export const line = (limit: number) =>
  z
    .string()
    .max(limit)
    .transform((text) => oneLine(cleanText(text)))
    .refine(Boolean, 'write something');

/** Its pattern is checked, and left out of the prompt. */
export const day = z.iso.date('write a day as YYYY-MM-DD').meta({ pattern: undefined }).optional();
