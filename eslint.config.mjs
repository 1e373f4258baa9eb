import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import { importX } from 'eslint-plugin-import-x';
import typescript from 'typescript-eslint';

export default defineConfig(
  globalIgnores([
    '.venv',
    '.yarn',
    'dist',
    'jupyter_capacity',
    'lib',
    'src/api/generated.ts',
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
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [importX.flatConfigs.typescript],
    rules: {
      'import-x/no-cycle': ['error', { ignoreExternal: true }],
      // The rule above does not see a circle that `import type` closes.
      '@typescript-eslint/consistent-type-imports': [
        'error',
        { prefer: 'no-type-imports' }
      ],
      'import-x/no-restricted-paths': [
        'error',
        {
          zones: [
            { target: 'src/api', from: 'src', except: ['api'] },
            { target: 'src/ui', from: 'src', except: ['api', 'ui'] }
          ]
        }
      ]
    }
  }
);
