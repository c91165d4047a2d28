// Package run runs a command in many containers, and brings their output to the
// submitter as it is written. It is `bobbin run`, and needs nothing of Bobbin
// but packages rm/client and hdfsclient, so it works on Apache YARN too.
//
// One program plays three parts. The submitter ([Run]) submits it as the master,
// connects to the master and sends the request. The master starts it in each
// container as an agent. An agent connects to the master, is told the command,
// runs it, and sends its output, which the master passes on.
//
// A task is one of the command's runs, numbered from 0. These hold:
//
//   - A task's command starts at most once. A task gets another container only if
//     the cluster lost the last one before the command was told to its agent.
//   - No shell sees the command's words.
//   - Output is never dropped or held without bound: a slow reader slows the commands.
//   - A task succeeds only if its command exited with 0 and all its output arrived.
//   - The application ends when its submitter does, however that ends.
//   - The master's port admits only those who hold the run's secret, over TLS.
package run
