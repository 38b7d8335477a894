// The entry of a bundle that holds a user's workflows too. The plugin tells webpack where those are.
const theirs = require('sagaloop-user-workflows');
const ours = require('./workflows.js');

const taken = Object.keys(ours).find((name) => name in theirs && theirs[name] !== ours[name]);
if (taken) throw new Error(`sagaloop needs the workflow name "${taken}". Rename yours.`);

module.exports = { ...theirs, ...ours };
