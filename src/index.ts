import admin from './admin';
import kernels from './kernels';
import picker from './picker';

export default [...picker, ...kernels, admin];
