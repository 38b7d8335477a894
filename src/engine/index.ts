export { schemaForEdit } from './decisions';
export { summariseGate } from './gates';
export { previewRecovery } from './operator';
export { EVALUATOR, openSaga, type Command, type Evaluator, type Event, type RunCommand, type Saga } from './saga';
export { receiptOf, refuse } from './signals';
export { createState, startProblem, type State } from './state';
export { nextWake, transition } from './transition';
export { recordOf, showEnv, stateOf, statusOf } from './view';
