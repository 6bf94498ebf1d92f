import Witan.Proofs.TaskExamples
