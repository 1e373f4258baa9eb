import admin from './admin';
import functionCheck from './function-check';
import kernels from './kernels';
import picker from './picker';

export default [...picker, ...kernels, admin, functionCheck];
