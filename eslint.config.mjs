import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import typescript from 'typescript-eslint';

export default defineConfig(
  globalIgnores([
    '.venv',
    '.yarn',
    'dist',
    'jupyter_capacity',
    'lib',
    '**/playwright-report',
    '**/test-results'
  ]),
  js.configs.recommended,
  typescript.configs.recommended,
  {
    rules: {
      curly: 'error',
      eqeqeq: 'error',
      // Playwright reads a fixture's dependencies from its first parameter.
      'no-empty-pattern': ['error', { allowObjectPatternsAsParameters: true }],
      '@typescript-eslint/no-unused-vars': [
        'error',
        { argsIgnorePattern: '^_', ignoreRestSiblings: true }
      ]
    }
  }
);
