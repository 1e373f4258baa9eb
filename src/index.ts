import admin from './admin';
import functionCheck from './function-check';
import kernels from './kernels';
import picker from './picker';
import sessionNote from './session-note';

export default [...picker, ...kernels, sessionNote, admin, functionCheck];
